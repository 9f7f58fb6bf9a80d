import { type Case, topic } from './case.ts';
import { kernelCases } from './kernels.ts';

/** The cases that need no file, and so run in every runtime. */
export const contractCases: Case[] = [...topic('kernels', kernelCases)];
