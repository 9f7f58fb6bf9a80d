import { expect } from 'chai';
import {
  accumulate,
  type BayesianLinearModel,
  fitBayesianLinear,
  mergeMoments,
  predictIntervals,
  solveBayesianLinear,
  summarize,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { toNumber } from '../oracle/real.ts';
import { asColumn, dot, linspace, range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError } from '../support/expect.ts';
import { termsOf, toBasis } from '../support/linear.ts';
import { Random } from '../support/random.ts';
import { ExactInference } from './oracle.ts';

function sample(rows: number, cols: number, noise = 0.5) {
  const random = new Random(rows + cols);
  const x = random.normalRows(rows, cols);
  return { x, y: random.linearTarget(x, noise) };
}

/** Bishop's updates (3.91), (3.92) and (3.95), made exactly at the model's ridge, give back the model's precisions. */
export function expectFixedPoint(model: BayesianLinearModel, problem: LinearProblem, digits: number): void {
  const exact = new ExactInference({ ...problem, alpha: model.alpha });
  const [, ...w] = exact.terms.map(toNumber);
  const total = problem.weights?.reduce((sum, weight) => sum + weight) ?? problem.y.length;
  const gamma = toNumber(exact.leverage.reduce((sum, value) => sum + value)) - 1;
  const prior = (gamma + 2e-6) / (dot(w, w) + 2e-6);
  const noise = (total - gamma + 2e-6) / (toNumber(exact.residualSum) + 2e-6);
  const { priorPrecision, noisePrecision, covariance } = model.posterior;
  expectDigits([priorPrecision, noisePrecision, model.alpha], [prior, noise, prior / noise], digits, 'precisions');
  const variances = w.map((_, j) => toNumber(exact.inverse[j + 1][j + 1]) / noise);
  expectDigits(
    w.map((_, j) => covariance.data[j * (w.length + 1)]),
    variances,
    digits,
    'variances',
  );
  expectClose(model.coefficients, w, 10 ** -digits, 'coefficients');
}

const PROBLEMS: Record<string, () => LinearProblem> = {
  'columns whose units differ by 1e15': () => {
    const { x, y } = sample(30, 3);
    return { x: x.map(([a, b, c]) => [1.7e12 + 1e10 * a, b, 1e-5 * c]), y };
  },
  'dependent and constant columns': () => {
    const { x, y } = sample(30, 2);
    return { x: x.map(([a, b]) => [a, b, 2 * a, 4]), y };
  },
  'more columns than rows': () => sample(8, 12),
  'a target of pure noise': () => ({ x: sample(50, 3).x, y: sample(50, 1, 1e3).y.map((value) => value / 1e3) }),
  'a perfect fit': () => ({ x: range(20, (k) => [k, k % 3]), y: range(20, (k) => 1e6 * k - 5e5 * (k % 3)) }),
  'a target near 1e12, which the default prior holds near its mean': () => {
    const { x, y } = sample(30, 2);
    return { x, y: y.map((value) => 1e12 * value), weights: range(30, () => 1e6) };
  },
  'a constant target': () => ({ x: sample(10, 2).x, y: range(10, () => 3) }),
  'weights that sum to 1': () => ({ ...sample(20, 4), weights: range(20, () => 0.05) }),
  'wide Gaussians': () => ({
    x: asColumn(linspace(0, 1, 25)),
    y: sample(25, 1, 3).y.map((noise, i) => Math.sin(i / 4) + noise / 30),
    basis: { kind: 'gaussian', centers: asColumn(linspace(0, 1, 9)), width: 0.3 },
  }),
};

export const bayesianCases: Case[] = [
  ...Object.entries(PROBLEMS).map<Case>(([name, make]) => ({
    name: `the Bayesian precisions are a fixed point for ${name}`,
    async run({ backend, options }) {
      const problem = make();
      const { x, y, weights } = problem;
      const model = await fitBayesianLinear(x, y, { ...options, weights, basis: toBasis(problem.basis) });
      expectFixedPoint(model, problem, backend === 'cpu' ? 8 : 6);
    },
  })),
  {
    name: 'with flat hyperpriors, the evidence of one column has its closed form',
    async run({ options }) {
      // y has the squared length 9 along x and 1 in each of the other three directions. Its variances are those.
      const flat = { shape: 0, rate: 0 };
      const model = await fitBayesianLinear([2, 0, 0, 0], [3, 1, -1, 1], {
        ...options,
        intercept: false,
        noisePrior: flat,
        coefficientPrior: flat,
      });
      const { noisePrecision, priorPrecision, effectiveParameters, logEvidence, score } = model.posterior;
      const evidence = -(4 * Math.log(2 * Math.PI) + Math.log(9) + 4) / 2;
      expectDigits(
        [noisePrecision, priorPrecision, effectiveParameters, logEvidence, score],
        [1, 0.5, 8 / 9, evidence, evidence],
        6,
      );
      const { prediction } = await predictIntervals(model, [3], options);
      expectDigits(prediction.upper, 4 + 1.959963984540054 * Math.sqrt(1 + 9 / 4.5), 6);
      expect(summarize(model).terms[0].p).to.equal(null);
    },
  },
  {
    name: 'merged Moments give the Bayesian fit of all their rows',
    async run({ options }) {
      const { x, y } = sample(40, 3);
      const parts = [
        await accumulate(x.slice(0, 15), y.slice(0, 15), options),
        await accumulate(x.slice(15), y.slice(15), options),
      ];
      const model = solveBayesianLinear(mergeMoments(parts));
      expectFixedPoint(model, { x, y }, 6);
      expectDigits(termsOf(model), termsOf(await fitBayesianLinear(x, y)), 6);
    },
  },
  {
    name: 'a Bayesian fit refuses several targets, a ridge and a bad hyperprior',
    backends: ['cpu'],
    async run() {
      const { x, y } = sample(10, 2);
      await expectError(() => fitBayesianLinear(x, x as never), 'SHAPE', 'one target');
      await expectError(async () => solveBayesianLinear(await accumulate(x)), 'SHAPE', 'one target');
      await expectError(() => fitBayesianLinear(x, y, { alpha: 1 } as never), 'UNKNOWN_OPTION', 'alpha');
      await expectError(() => fitBayesianLinear(x, y, { noisePrior: { rate: -1 } }), 'INVALID_OPTION', 'noisePrior');
    },
  },
];
