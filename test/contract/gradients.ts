import { fitLinear, pcaGradient, sumOfSquares } from 'gramian';
import { Matrix } from 'ml-matrix';
import { exactSumOfSquares, type LinearProblem } from '../oracle/least-squares.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectNoFallback, expectWithin } from '../support/expect.ts';
import { termsOf, toBasis } from '../support/linear.ts';
import { curveProblem, evenGaussians, randomProblem, randomWeights, separatedRows } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import type { Case, Context } from './case.ts';

async function checkedSumOfSquares({ options }: Context, problem: LinearProblem, w: number[], tolerance = 1e-6) {
  const { x, y, basis, ...settings } = problem;
  const found = await sumOfSquares(x, y, w, { ...options, ...settings, basis: toBasis(basis), tolerance });
  const exact = exactSumOfSquares(problem, w);
  expectWithin(found.error, exact.error, tolerance * exact.errorScale, 'error');
  const inScale = (gradient: ArrayLike<number>) => Array.from(gradient, (value, j) => value / exact.gradientScale[j]);
  expectWithin(inScale(found.gradient), inScale(exact.gradient), tolerance, 'gradient');
  return found;
}

const objectives: Record<string, { problem(): LinearProblem; size: number }> = {
  'plain columns': { problem: () => randomProblem(515, 5), size: 6 },
  'weighted rows': { problem: () => ({ ...randomProblem(515, 5), weights: randomWeights(515) }), size: 6 },
  'a model without an intercept': { problem: () => ({ ...randomProblem(515, 5), intercept: false }), size: 5 },
  'powers of x': { problem: () => curveProblem(515, { kind: 'polynomial', degree: 4 }), size: 5 },
  Gaussians: { problem: () => curveProblem(515, evenGaussians(7)), size: 8 },
};

export const gradientCases: Case[] = [
  ...Object.entries(objectives).map<Case>(([label, { problem, size }]) => ({
    name: `sumOfSquares gives the error and gradient of ${label}`,
    async run(context) {
      const [w] = new Random(size).normalRows(1, size);
      await checkedSumOfSquares(context, problem(), w);
      // The shader multiplies in f32, so a sixth digit may take the CPU's help.
      expectNoFallback(context, (await checkedSumOfSquares(context, problem(), w, 1e-5)).diagnostics);
    },
  })),
  {
    name: 'sumOfSquares stays accurate at the minimum of a near-perfect fit, where its terms cancel',
    async run(context) {
      const { x, y } = randomProblem(515, 3, 1, 1e-4);
      const problem = { x: x.map((row) => row.map((value) => value + 1e4)), y };
      await checkedSumOfSquares(context, problem, termsOf(await fitLinear(problem.x, y, context.options)));
    },
  },
  ...[true, false].map<Case>((center) => ({
    name: `pcaGradient gives ‖Xw‖²/n and (2/n)Xᵀ(Xw) with center: ${center}`,
    async run(context) {
      const x = separatedRows(515, 21).map((row) => row.map((value) => value + 1e4));
      const w = range(21, (j) => Math.sin(j + 1));
      const found = await pcaGradient(x, w, { ...context.options, center });
      const data = center ? new Matrix(x).center('column') : new Matrix(x);
      const scores = data.mmul(Matrix.columnVector(w));
      expectDigits(found.variance, scores.dot(scores) / 515, 6, 'variance');
      const gradient = data.transpose().mmul(scores);
      expectClose(found.gradient, gradient.mul(2 / 515).to1DArray(), 1e-6, 'gradient');
    },
  })),
  {
    name: 'pcaGradient needs no fallback at a tolerance that f32 can meet',
    async run(context) {
      const x = [-2, -1, 0, 1, 2].map((t) => [3 * t, -4 * t]);
      // Xw = −t, so ‖Xw‖²/n = 2 and the gradient is 2 · 2 · (−3, 4).
      const { variance, gradient, diagnostics } = await pcaGradient(x, [1, 1], { ...context.options, tolerance: 1e-4 });
      expectDigits([variance, ...gradient], [2, -12, 16], 4);
      expectNoFallback(context, diagnostics);
    },
  },
];
