import type { Feature } from './feature.ts';

export const savingFeatures: Feature[] = [];
