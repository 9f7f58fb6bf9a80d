import type { Feature } from './feature.ts';

export const basesFeatures: Feature[] = [];
