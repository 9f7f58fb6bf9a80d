import {
  type Basis,
  fitLinear,
  leverage,
  predictIntervals,
  residuals,
  type Summary,
  summarize,
  summarizeRobust,
} from 'gramian';
import type { Context } from '../contract/case.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { toNumber } from '../oracle/real.ts';
import { expectDigits, expectWithin } from '../support/expect.ts';
import { toBasis } from '../support/linear.ts';
import { ExactInference } from './oracle.ts';

export function errorsOf({ terms }: Summary): (number | null)[] {
  return terms.map((term) => term.standardError);
}

/** Every result of the second pass, and intervals at the first rows and between them, against exact arithmetic. */
export async function expectExactInference(
  { backend, options }: Context,
  problem: LinearProblem,
  basis: Basis | undefined = toBasis(problem.basis),
): Promise<void> {
  const digits = backend === 'cpu' ? 8 : 6;
  const { x, y, weights, intercept } = problem;
  const again = { ...options, weights, tolerance: 10 ** -digits };
  const model = await fitLinear(x, y, { ...options, weights, intercept, basis });
  const exact = new ExactInference({ ...problem, basis: { kind: 'placed', basis: model.basis } });
  expectDigits(errorsOf(summarize(model)), exact.classicalErrors(), digits, 'classical errors');
  expectDigits(errorsOf(await summarizeRobust(model, x, y, again)), exact.robustErrors(2), digits, 'HC3');
  expectDigits(await leverage(model, x, y, again), exact.leverage.map(toNumber), digits, 'leverage');
  const bound = 3 * model.predictor.yardstick[0] * 10 ** -digits;
  expectWithin(await residuals(model, x, y, again), exact.residuals.map(toNumber), bound, 'residuals');
  const points = [...x.slice(0, 3), x[0].map((value, j) => (value + x[x.length - 1][j]) / 2)];
  const { standardError } = await predictIntervals(model, points, options);
  expectDigits(standardError, exact.errorsOfMean(points), digits, 'errors of the mean');
}
