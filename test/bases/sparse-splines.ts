import { expect } from 'chai';
import { bspline, fitLinear, join, solveLinear } from 'gramian';
import { splineMethod } from '../../src/backend/cpu/methods/splines.ts';
import { designOf } from '../../src/backend/placement.ts';
import { survey } from '../../src/backend/survey.ts';
import { finish } from '../../src/base/steps.ts';
import { Job } from '../../src/job/job.ts';
import { toMoments } from '../../src/moments/moments.ts';
import { toDataset } from '../../src/rows/dataset.ts';
import { toTable } from '../../src/rows/table.ts';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError } from '../support/expect.ts';
import { randomWeights } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import { expectBasisContract } from './support.ts';

const ROWS = 60;
/** Neighbouring copies of each row are the worst case for rounding, and the oracle can take them as weights. */
const COPIES = 512;

const random = new Random(1);
const x = range(ROWS, () => [1.7e12 + 1e9 * random.uniform(), random.uniform(-1, 3), 1e6 + random.normal()]);
const y = x.map(([t, u, v]) => Math.sin(t / 3e8) + u * u + v + 0.1 * random.normal());
const basis = join([
  { columns: 0, basis: bspline({ count: 5 }) },
  { columns: 2 },
  { columns: 1, basis: bspline({ knots: [0, 0.5, 2, 2.5] }) },
]);
const repeated = <T>(values: T[]) => values.flatMap((value) => range(COPIES, () => value));

export const sparseSplineCases: Case[] = [
  {
    name: 'sparse sums of weighted splines, beside a plain column and with rows past the knots, meet the contract',
    backends: ['cpu'],
    async run(context) {
      const weights = randomWeights(ROWS);
      const [xs, ys, ws] = [repeated(x), repeated(y), repeated(weights)].map((values) => toTable('column', values));
      const design = survey(finish(designOf(finish(toDataset({ x: xs, y: ys, weights: ws })), basis)), false);
      expect(splineMethod.suits(design)).to.equal(true);
      const sums = await splineMethod.run(design, new Job({}));
      if (!sums) return expect.fail('The rows were refused.');
      const diagnostics = { backend: 'cpu', precision: 'f64', passes: 1, errorEstimate: 0 } as const;
      const model = solveLinear(finish(toMoments(design, sums, diagnostics)));
      await expectBasisContract(context, { x, y, basis, weights: weights.map((weight) => COPIES * weight) }, model);
    },
  },
  {
    name: 'sparse sums of splines take several targets, leave a constant column to the general kernel, and name an infinity',
    backends: ['cpu'],
    async run({ options }) {
      const rows = repeated(x);
      const both = await fitLinear(rows, repeated(y.map((value) => [value, -2 * value])), { ...options, basis });
      const { coefficients } = await fitLinear(x, y, { ...options, basis });
      expectClose(both.coefficients.data, [...coefficients, ...coefficients.map((w) => -2 * w)]);
      const level = await fitLinear(
        rows.map(([t, u]) => [t, u, 7]),
        repeated(y),
        { ...options, basis },
      );
      expect(level.diagnostics.dependentColumns).to.deep.equal([5]);
      const spoiled = rows.map((row, at) => (at === 9000 ? [row[0], Number.POSITIVE_INFINITY, row[2]] : row));
      await expectError(() => fitLinear(spoiled, repeated(y), { ...options, basis: both.basis }), 'NON_FINITE', '9000');
    },
  },
];
