// Jobs too large for the exact oracle, against ml-matrix's SVD and the conditions for a minimum.
import { expect } from 'chai';
import { elasticNetPath, fitRidgeCV, ridgePath } from 'gramian';
import { Matrix, SingularValueDecomposition } from 'ml-matrix';
import type { Case } from '../contract/case.ts';
import { range, toRows } from '../support/arrays.ts';
import { expectContract } from '../support/contract.ts';
import { expectClose } from '../support/expect.ts';
import { Random } from '../support/random.ts';

const total = (values: number[]) => values.reduce((sum, value) => sum + value, 0);
const centred = (rows: number[][]) => new Matrix(rows).center('column');

/** Ridge fits of rows that their columns span, whose residuals are summed without cancellation. */
function svdRidge(x: number[][], y: number[]) {
  const svd = new SingularValueDecomposition(centred(x), { autoTranspose: true });
  const along = svd.leftSingularVectors.transpose().mmul(Matrix.columnVector(y).center('column')).to1DArray();
  return (alpha: number) => {
    const held = svd.diagonal.map((value) => alpha / (value * value + alpha));
    const a = svd.diagonal.map((value, k) => (along[k] * value) / (value * value + alpha));
    return {
      coefficients: svd.rightSingularVectors.mmul(Matrix.columnVector(a)).to1DArray(),
      // The intercept takes up one direction whose singular value is 0.
      gcv: (y.length * total(held.map((share, k) => (share * along[k]) ** 2))) / total(held.slice(0, -1)) ** 2,
    };
  };
}

const DESIGNS: Record<string, (x: number[][]) => number[][]> = {
  'independent columns': (x) => x,
  'columns of falling size and a constant': (x) => x.map((row) => [7, ...row.map((value, j) => value / (j + 1))]),
  'a repeated row': (x) => [x[1], ...x.slice(1)],
};

export const wideCases: Case[] = [
  ...Object.entries(DESIGNS).map<Case>(([name, change]) => ({
    name: `a ridge path of 40 rows by 400 matches an SVD, with ${name}`,
    backends: ['cpu'],
    async run({ options }) {
      const random = new Random(1);
      const x = change(random.normalRows(40, 400));
      const y = random.linearTarget(x);
      const path = await ridgePath(x, y, { ...options, alphas: 6 });
      const exactAt = svdRidge(x, y);
      toRows(path.coefficients).forEach((coefficients, at) => {
        const exact = exactAt(path.alphas[at]);
        expectClose(coefficients, exact.coefficients, 1e-6);
        const error = Math.abs(path.gcv[at] / exact.gcv - 1);
        expectContract([{ name: 'score', error, estimate: path.diagnostics.errorEstimate }]);
      });
    },
  })),
  {
    name: 'GCV near interpolation takes one float64 pass',
    backends: ['cpu'],
    async run({ options }) {
      const random = new Random(2);
      const x = random.normalRows(60, 600);
      const y = random.linearTarget(x);
      const { model, meanSquaredErrors } = await fitRidgeCV(x, y, { ...options, alphas: [100, 0.01] });
      expect(model.diagnostics).to.include({ precision: 'f64', passes: 1 });
      const error = Math.abs(meanSquaredErrors[1] / svdRidge(x, y)(0.01).gcv - 1);
      expectContract([{ name: 'score', error, estimate: model.diagnostics.errorEstimate }]);
    },
  },
  {
    name: 'lasso and elastic-net paths, wide, tall and correlated, meet the conditions for a minimum on the rows',
    backends: ['cpu'],
    async run({ options }) {
      const random = new Random(3);
      const designs = [
        random.normalRows(90, 301),
        random.normalRows(900, 50),
        random.mix(random.normalRows(200, 41), 30),
      ];
      for (const [x, l1Ratio] of designs.flatMap((rows) => [1, 0.3].map((ratio) => [rows, ratio] as const))) {
        const y = random.linearTarget(x, 3);
        const path = await elasticNetPath(x, y, { ...options, l1Ratio, alphas: 12 });
        toRows(path.coefficients).forEach((w, at) => {
          const residuals = x.map((row, i) => y[i] - path.intercepts[at] - total(row.map((value, j) => value * w[j])));
          const pulls = range(w.length, (j) => total(x.map((row, i) => row[j] * residuals[i])) / y.length);
          const [l1, l2] = [l1Ratio, 1 - l1Ratio].map((share) => share * path.alphas[at]);
          const misses = pulls.map((pull, j) =>
            w[j] === 0 ? Math.abs(pull) - l1 : Math.abs(pull - l2 * w[j] - l1 * Math.sign(w[j])),
          );
          expect(Math.max(...misses)).to.be.at.most(1e-8 * l1);
        });
      }
    },
  },
];
