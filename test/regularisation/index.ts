import { type Case, topic } from '../contract/case.ts';
import { bayesianCases } from './bayesian.ts';
import { choiceCases } from './choice.ts';
import { fitCases } from './fits.ts';
import { positiveCases } from './positive.ts';
import { refusalCases } from './refusals.ts';
import { rowSpaceCases } from './row-space.ts';
import { searchCases } from './searches.ts';
import { unitCases } from './units.ts';
import { wideCases } from './wide.ts';
import { widePeerCases } from './wide-peers.ts';
import { workingSetCases } from './working-set.ts';

export const regularisationContract: Case[] = topic('regularisation', [
  ...fitCases,
  ...choiceCases,
  ...searchCases,
  ...unitCases,
  ...positiveCases,
  ...bayesianCases,
  ...wideCases,
  ...widePeerCases,
  ...rowSpaceCases,
  ...workingSetCases,
  ...refusalCases,
]);
