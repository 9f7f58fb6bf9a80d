import type { Feature } from './feature.ts';

export const inputsFeatures: Feature[] = [];
