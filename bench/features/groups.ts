import type { Feature } from './feature.ts';

export const groupsFeatures: Feature[] = [];
