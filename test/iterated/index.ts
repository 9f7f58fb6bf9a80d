import { type Case, topic } from '../contract/case.ts';
import { glmCases } from './glm.ts';

export const iteratedContract: Case[] = topic('GLM', glmCases);
