import { type Case, topic } from '../contract/case.ts';
import { basisCases } from './bases.ts';
import { bayesianCases } from './bayesian.ts';
import { intervalCases } from './intervals.ts';
import { secondPassCases } from './second-pass.ts';
import { summaryCases } from './summary.ts';

export const inferenceContract: Case[] = topic('inference', [
  ...summaryCases,
  ...secondPassCases,
  ...intervalCases,
  ...bayesianCases,
  ...basisCases,
]);
