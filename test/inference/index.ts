import { type Case, topic } from '../contract/case.ts';
import { basisCases } from './bases.ts';
import { intervalCases } from './intervals.ts';
import { robustCases } from './robust.ts';
import { scoreCases } from './score.ts';
import { secondPassCases } from './second-pass.ts';
import { summaryCases } from './summary.ts';
import { waldCases } from './wald.ts';

export const inferenceContract: Case[] = topic('inference', [
  ...summaryCases,
  ...secondPassCases,
  ...robustCases,
  ...waldCases,
  ...scoreCases,
  ...intervalCases,
  ...basisCases,
]);
