import { expect } from 'chai';
import {
  accumulate,
  type BayesianLinearModel,
  fitBayesianLinear,
  fitLinear,
  load,
  mergeMoments,
  polynomial,
  predictIntervals,
  save,
  solveBayesianLinear,
  summarize,
} from 'gramian';
import { inverse, Matrix } from 'ml-matrix';
import type { Case } from '../contract/case.ts';
import { ExactInference } from '../inference/oracle.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { toNumber } from '../oracle/real.ts';
import { asColumn, dot, linspace, range, walsh } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectPrinted } from '../support/expect.ts';
import { termsOf, toBasis } from '../support/linear.ts';
import { curveProblem } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import { dualRidge, ExactPenalised } from './oracle.ts';

function sample(rows: number, cols: number, noise = 0.5) {
  const random = new Random(rows + cols);
  const x = random.normalRows(rows, cols);
  return { x, y: random.linearTarget(x, noise) };
}

/** Bishop's updates (3.91), (3.92) and (3.95), made exactly at the model's ridge, give back the model's precisions. */
export function expectFixedPoint(model: BayesianLinearModel, problem: LinearProblem, digits: number): void {
  const exact = new ExactInference({ ...problem, alpha: model.alpha });
  const [, ...w] = exact.terms.map(toNumber);
  const { deviations, moments } = new ExactPenalised(problem);
  const variances = deviations.map((deviation) => toNumber(deviation) ** 2);
  const ofY = variances.pop() || 1;
  const interpolates = w.length >= problem.y.length - 1;
  const rate =
    (interpolates
      ? 1e-6
      : toNumber(new ExactPenalised(problem).ridge(1e-40).residualSumOfSquares) < 1e-40
        ? 1e-16
        : 0) *
    toNumber(moments.weightSum) *
    ofY;
  const gamma = toNumber(exact.leverage.reduce((sum, value) => sum + value)) - 1;
  const prior = (gamma + 2e-6) / (dot(w, w) + (2e-6 * ofY) / variances.reduce((sum, each) => sum + each));
  const noise = (problem.y.length - Number(interpolates) - gamma + 2e-6) / (toNumber(exact.residualSum) + rate);
  const { priorPrecision, noisePrecision, covariance } = model.posterior;
  expectDigits([priorPrecision, noisePrecision, model.alpha], [prior, noise, prior / noise], digits, 'precisions');
  expectDigits(
    w.map((_, j) => covariance.data[j * (w.length + 1)]),
    w.map((_, j) => toNumber(exact.inverse[j + 1][j + 1]) / noise),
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
  'a target near 1e12 with heavy weights': () => {
    const { x, y } = sample(30, 2);
    return { x, y: y.map((value) => 1e12 * value), weights: range(30, () => 1e6) };
  },
  'a constant target': () => ({ x: sample(10, 2).x, y: range(10, () => 3) }),
  'weights that sum to 1': () => ({ ...sample(20, 4), weights: range(20, () => 0.05) }),
  'noise of 1e-10 of y': () => sample(30, 2, 1e-10),
  'a perfect fit of dependent columns': () => ({
    x: range(20, (k) => [k, k % 3, 2 * k]),
    y: range(20, (k) => k - (k % 3)),
  }),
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
    name: 'a Bayesian slope survives a large y and small weights, from rows, a stream and Moments',
    async run({ options }) {
      const x = [1, 2, 3, 4, 5, 6];
      const cases = [
        { y: [151e3, 198e3, 252e3, 301e3, 349e3, 402e3], slope: '50197.086' },
        { y: [1.1, 1.9, 3.2, 3.9, 5.1, 5.8], weights: range(6, () => 1 / 6), slope: '0.96454' },
      ];
      for (const { y, weights, slope } of cases) {
        async function* batches() {
          for (const at of [0, 3]) yield { x: x.slice(at, at + 3), y: y.slice(at, at + 3), weights: weights?.slice(3) };
        }
        const models = [
          await fitBayesianLinear(x, y, { ...options, weights }),
          await fitBayesianLinear(batches(), options),
          solveBayesianLinear(await accumulate(x, y, { ...options, weights })),
        ];
        for (const model of models) expectPrinted(model.coefficients, [slope]);
      }
    },
  },
  {
    name: 'the evidence takes the higher of two maxima, wherever it lies',
    async run({ options }) {
      // On orthogonal columns each direction's variance is σ²(1 + n·s²/α), so the evidence has a closed form.
      const n = 64;
      const x = range(n, (k) => [1e6 * walsh(k, 1), walsh(k, 2)]);
      for (const second of [0.4, 3]) {
        const y = range(n, (k) => 5 * walsh(k, 1) + second * walsh(k, 2) + walsh(k, 4));
        const evidence = (alpha: number) => {
          const gains = [1e12, 1].map((square) => 1 + (n * square) / alpha);
          const variance = 25 / gains[0] + second ** 2 / gains[1] + 1;
          return -(n * Math.log(2 * Math.PI * variance) + n + Math.log(gains[0] * gains[1])) / 2;
        };
        const { alpha, posterior } = await fitBayesianLinear(x, y, options);
        expectDigits(posterior.logEvidence, evidence(alpha), 6);
        expect(evidence(alpha)).to.be.above(Math.max(...range(3000, (k) => evidence(10 ** (k / 100 - 10)))) - 1e-4);
        expect(alpha > 1e6).to.equal(second < 1);
      }
    },
  },
  {
    name: "a Bayesian band at the mean of x is as wide as the uncertainty of y's mean",
    async run({ options }) {
      const model = await fitBayesianLinear([1, 2, 3, 4, 5], [1, 3, 2, 5, 4], options);
      const { standardError } = await predictIntervals(load(save(model), { kind: 'linear' }) as never, [3], options);
      expectDigits(standardError as Float64Array, Math.sqrt(1 / (5 * model.posterior.noisePrecision)), 6);
    },
  },
  {
    name: 'a Bayesian fit of far more columns than rows is a fixed point of the updates on the rows',
    async run({ options, backend }) {
      const random = new Random(4);
      const [rows, cols] = backend === 'cpu' ? [30, 150] : [8, 14];
      const x = random.normalRows(rows, cols);
      const y = x.map(([first]) => 3 * first + random.normal());
      const { alpha, coefficients, posterior } = await fitBayesianLinear(x, y, options);
      const centred = new Matrix(x).center('column');
      const kernel = inverse(centred.mmul(centred.transpose()).add(Matrix.eye(rows, rows, alpha)));
      const dual = kernel.mmul(Matrix.columnVector(y).center('column'));
      expectClose(coefficients, centred.transpose().mmul(dual).to1DArray());
      const gamma = rows - alpha * kernel.trace();
      expectDigits(posterior.effectiveParameters, gamma, 6);
      const rate = (1e-6 * Matrix.columnVector(y).center('column').norm() ** 2) / centred.norm() ** 2;
      expectDigits(posterior.priorPrecision, (gamma + 2e-6) / (dot([...coefficients], coefficients) + 2 * rate), 6);
    },
  },
  {
    name: 'a Bayesian polynomial of degree 64 has the fit and the bands of its written-out powers',
    async run({ options }) {
      const { x, y } = curveProblem(20, { kind: 'polynomial', degree: 64 });
      const powers = x.map(([t]) => range(64, (k) => t ** (k + 1)));
      const model = await fitBayesianLinear(x, y, { ...options, basis: polynomial({ degree: 64 }) });
      const plain = await fitBayesianLinear(powers, y, { backend: 'cpu' });
      expectClose(termsOf(model), termsOf(plain));
      expectClose(model.posterior.covariance.data, plain.posterior.covariance.data);
      const copy = load(save(model), { kind: 'linear' }) as typeof model;
      const [found, wanted] = [await predictIntervals(copy, x), await predictIntervals(plain, powers)];
      expectDigits(found.standardError, wanted.standardError, 6);
    },
  },
  {
    name: 'a ridge on a polynomial of degree 64 has the fitted values of its written-out powers',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y } = curveProblem(20, { kind: 'polynomial', degree: 64 });
      const powers = x.map(([t]) => range(64, (k) => t ** (k + 1)));
      const model = await fitLinear(x, y, { ...options, alpha: 1e-3, basis: polynomial({ degree: 64 }) });
      expectClose(await model.predict(x), dualRidge({ x: powers, y })(1e-3, powers));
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
