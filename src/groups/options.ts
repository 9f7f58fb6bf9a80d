import { type FitLinearOptions, leastSquaresRules } from '../regression/fit-linear.js';
import type { Signature } from '../rows/call.js';
import { type GroupBy, groupByRule, Keys } from './keys.js';

export interface FitGroupsOptions extends FitLinearOptions {
  /** The name of the column that holds each row's key, a list of such names, or an array with one key a row. */
  groupBy: GroupBy;
}

export const signature: Signature<FitGroupsOptions> = {
  caller: 'fitGroups',
  rules: { groupBy: groupByRule, ...leastSquaresRules },
  required: ['groupBy'],
  target: 'required',
};

export function keysFor({ groupBy, missing }: Pick<FitGroupsOptions, 'groupBy' | 'missing'>): Keys {
  return new Keys(groupBy, missing === 'drop' ? undefined : "Remove that row or pass { missing: 'drop' }");
}
