import type { Case } from './case.ts';

export const kernelCases: Case[] = [];
