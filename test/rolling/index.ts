import { type Case, topic } from '../contract/case.ts';
import { accuracyCases } from './accuracy.ts';
import { callCases } from './calls.ts';

export const rollingContract: Case[] = topic('rolling fits', [...accuracyCases, ...callCases]);
