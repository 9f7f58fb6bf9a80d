import { type Case, topic } from '../contract/case.ts';
import { glmCases } from './glm.ts';
import { huberCases } from './huber.ts';
import { glmInferenceCases } from './inference.ts';

export const iteratedContract: Case[] = [
  ...topic('GLM', [...glmCases, ...glmInferenceCases]),
  ...topic('Huber', huberCases),
];
