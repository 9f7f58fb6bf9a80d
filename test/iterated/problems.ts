// Random problems for the iterated fits, and their errors against the exact optimum.
import { expect } from 'chai';
import { fitGlm, type GlmModel, type HuberModel, type MultinomialModel, summarize } from 'gramian';
import { columnOf, range, toRows } from '../support/arrays.ts';
import { expectDigits, expectWithin } from '../support/expect.ts';
import type { Random } from '../support/random.ts';
import { exactOptimum, type IteratedProblem, type Optimum } from './oracle.ts';

export function poissonDraw(random: Random, mean: number): number {
  if (mean > 50) return Math.max(Math.round(mean + Math.sqrt(mean) * random.normal()), 0);
  let count = 0;
  for (let product = random.uniform(); product > Math.exp(-mean); product *= random.uniform()) count++;
  return count;
}

/** A target whose linear predictors are these. Only a multinomial one reads more than the first. */
export function targetDraw(random: Random, family: IteratedProblem['family'], etas: number[]): number {
  const [eta] = etas;
  if (family === 'poisson') return poissonDraw(random, Math.exp(eta));
  if (family === 'gamma') return (-Math.exp(eta) * Math.log(random.uniform() * random.uniform())) / 2;
  if (family === 'huber') return eta + random.normal() * (random.uniform() < 0.15 ? 30 : 0.3);
  if (family === 'binomial') return Number(random.uniform() < 1 / (1 + Math.exp(-eta)));
  const noisy = etas.map((each) => each - Math.log(-Math.log(random.uniform())));
  return noisy.indexOf(Math.max(...noisy));
}

export function plainProblem(random: Random, family: IteratedProblem['family'], rows = 60, cols = 2): IteratedProblem {
  const x = random.normalRows(rows, cols);
  const slopes = random.normalRows(3, cols);
  const etasOf = (row: number[]) =>
    slopes.map((w) => row.reduce((sum, v, j) => sum + (w[j] * v) / Math.sqrt(cols), 0.3));
  return { family, x, y: x.map((row) => targetDraw(random, family, etasOf(row))) };
}

export function fitProblem({ x, y, family, ...rest }: IteratedProblem, options: object) {
  return fitGlm(x, y, { family: family as 'binomial' | 'multinomial', ...rest, ...options });
}

/** Each column over its weighted deviation, and those deviations. */
export function standardised(x: number[][], weights = x.map(() => 1)): [number[][], number[]] {
  const meanOf = (values: number[]) =>
    values.reduce((sum, value, i) => sum + value * weights[i], 0) / weights.reduce((sum, weight) => sum + weight);
  const deviations = range(x[0].length, (j) => {
    const mean = meanOf(columnOf(x, j));
    return Math.sqrt(meanOf(columnOf(x, j).map((value) => (value - mean) ** 2)));
  });
  return [x.map((row) => row.map((value, j) => value / deviations[j])), deviations];
}

type Fitted = Pick<GlmModel | MultinomialModel, 'intercept' | 'coefficients'>;

export function termsOf({ intercept, coefficients }: Fitted): number[][] {
  const rows = 'data' in coefficients ? toRows(coefficients) : [[...coefficients]];
  return rows.map((row, k) => [typeof intercept === 'number' ? intercept : intercept[k], ...row]);
}

function deviationOf(values: number[], centered: boolean): number {
  const mean = centered ? values.reduce((sum, value) => sum + value / values.length, 0) : 0;
  return Math.hypot(...values.map((value) => value - mean)) / Math.sqrt(values.length);
}

/** The contract's measure for the coefficients, where `unit` stands for the deviation of y. */
export function expectCoefficients(
  problem: IteratedProblem,
  found: Fitted,
  exact: Optimum,
  tolerance: number,
  unit = 1,
) {
  const { x, intercept = true } = problem;
  const deviations = range(x[0].length, (j) => deviationOf(columnOf(x, j), intercept));
  const scaled = (terms: number[][]) => terms.flatMap((row) => deviations.map((size, j) => size * row[j + 1]));
  const yardstick = Math.max(unit, ...scaled(exact.terms).map(Math.abs));
  expectWithin(scaled(termsOf(found)), scaled(exact.terms), tolerance * yardstick, 'scaled coefficients');
  // An intercept takes the errors of the coefficients, times how far the rows lie from 0.
  const reach = deviations.reduce((sum, size, j) => sum + deviationOf(columnOf(x, j), false) / size, 1);
  expectWithin(columnOf(termsOf(found), 0), columnOf(exact.terms, 0), tolerance * yardstick * reach, 'intercepts');
  return yardstick;
}

/** The model of these rows is the exact optimum, in its coefficients, its deviance and its predictions. */
export async function expectOptimum(
  problem: IteratedProblem,
  model: GlmModel | MultinomialModel,
  input: unknown = problem.x,
  tolerance = 1e-6,
) {
  const exact = exactOptimum(problem, termsOf(model));
  const yardstick = expectCoefficients(problem, model, exact, tolerance);
  expectDigits(model.deviance, exact.deviance, -Math.log10(tolerance), 'deviance');
  expect(model.diagnostics.errorEstimate).to.be.at.most(tolerance);
  if ((problem.family === 'binomial' || problem.family === 'poisson') && !problem.alpha) {
    const errors = summarize(model as GlmModel).terms.map((term) => term.standardError);
    expectDigits(errors, exact.standardErrors(), -Math.log10(tolerance), 'standard errors');
  }
  const predicted = await model.predict(input as number[][], { backend: 'cpu', offset: problem.offset });
  const etas = exact.predictors.map((row, i) => row.map((eta) => eta + (problem.offset?.[i] ?? 0)));
  if ('data' in predicted) {
    const shares = (row: number[]) => row.map((a) => 1 / row.reduce((sum, b) => sum + Math.exp(b - a), 0));
    expectWithin(predicted.data, etas.flatMap(shares), 10 * tolerance * yardstick, 'probabilities');
  } else if (problem.family === 'binomial') {
    expectWithin(
      predicted,
      etas.map(([eta]) => 1 / (1 + Math.exp(-eta))),
      10 * tolerance * yardstick,
      'probabilities',
    );
  } else expectWithin(predicted.map(Math.log), etas.flat(), 10 * tolerance * yardstick, 'log means');
  return exact;
}

export function expectHuberOptimum(problem: IteratedProblem, model: HuberModel): Optimum {
  const exact = exactOptimum(problem, termsOf(model), model.huber.scale);
  expectCoefficients(problem, model, exact, 1e-6, exact.scale);
  expectDigits(model.huber.scale, exact.scale as number, 6, 'scale');
  return exact;
}
