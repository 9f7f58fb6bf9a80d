import { type Case, topic } from '../contract/case.ts';
import { accuracyCases } from './accuracy.ts';
import { binnedCases } from './binned.ts';
import { boundCases } from './bounds.ts';
import { fixedPointCases } from './fixed-point.ts';
import { placementCases } from './placement.ts';
import { productCases } from './product.ts';
import { refusalCases } from './refusals.ts';
import { sparseSplineCases } from './sparse-splines.ts';

export const basesContract: Case[] = topic('every basis', [
  ...accuracyCases,
  ...sparseSplineCases,
  ...binnedCases,
  ...boundCases,
  ...fixedPointCases,
  ...placementCases,
  ...topic('product', productCases),
  ...refusalCases,
]);
