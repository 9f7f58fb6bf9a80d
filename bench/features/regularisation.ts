import type { Feature } from './feature.ts';

export const regularisationFeatures: Feature[] = [];
