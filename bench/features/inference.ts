import type { Feature } from './feature.ts';

export const inferenceFeatures: Feature[] = [];
