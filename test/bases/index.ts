import { type Case, topic } from '../contract/case.ts';
import { accuracyCases } from './accuracy.ts';

export const basesContract: Case[] = topic('bases', [...accuracyCases]);
