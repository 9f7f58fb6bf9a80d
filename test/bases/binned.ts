import { expect } from 'chai';
import { bspline, fitLinear, gaussian, sigmoid, solveLinear } from 'gramian';
import type { GramSums } from '../../src/backend/backend.ts';
import { binnedMultiply, suitsBinnedMultiply } from '../../src/backend/cpu/binned-multiply.ts';
import { binnedMethod, lenientBinnedMethod } from '../../src/backend/cpu/methods/binned.ts';
import { plainDesign } from '../../src/backend/design.ts';
import { designOf } from '../../src/backend/placement.ts';
import { survey } from '../../src/backend/survey.ts';
import { finish } from '../../src/base/steps.ts';
import { Job } from '../../src/job/job.ts';
import { toMoments } from '../../src/moments/moments.ts';
import { toDataset } from '../../src/rows/dataset.ts';
import { toTable } from '../../src/rows/table.ts';
import type { Case } from '../contract/case.ts';
import { exactDesign } from '../oracle/design.ts';
import { dot, ONE, real, toNumber } from '../oracle/real.ts';
import { asColumn, range } from '../support/arrays.ts';
import { expectError, expectWithin } from '../support/expect.ts';
import { randomWeights } from '../support/problems.ts';
import { type BasisProblem, expectBasisContract, sample, timestamp, unit } from './support.ts';

const ROWS = 150;
/** Copies of each row. They are the worst case for rounding, and the oracle can take them as weights. */
const COPIES = 256;

const repeated = (values: number[]) =>
  new Float64Array(COPIES * values.length).map((_, i) => values[i % values.length]);
const asWeights = (problem: BasisProblem) => ({
  ...problem,
  weights: range(ROWS, (row) => COPIES * (problem.weights?.[row] ?? 1)),
});

async function sumInBins({ x, y, weights, basis }: BasisProblem) {
  const [xs, ys, ws] = [x.flat(), y, weights].map((values) => values && toTable('column', repeated(values)));
  const design = survey(
    finish(designOf(finish(toDataset({ x: xs as NonNullable<typeof xs>, y: ys, weights: ws })), basis)),
    false,
  );
  expect(binnedMethod.suits(design)).to.equal(true);
  return { design, sums: await binnedMethod.run(design, new Job({})) };
}

const suited: Record<string, () => BasisProblem> = {
  'Gaussians of timestamps': () => ({ ...sample(ROWS, timestamp), basis: gaussian({ count: 13 }) }),
  'weighted Gaussians with rows far beyond them': () => ({
    ...sample(ROWS, (value) => (value < 0.1 ? 1e9 * (value - 0.05) : value)),
    basis: gaussian({ count: 10, domain: [0, 1] }),
    weights: randomWeights(ROWS),
  }),
  sigmoids: () => ({ ...sample(ROWS, unit), basis: sigmoid({ count: 11 }) }),
  'quadratic splines on uneven knots, with rows beyond them and none in a gap': () => ({
    ...sample(ROWS, (value) => (value < 0.5 ? value : value + 1)),
    basis: bspline({ knots: [0.1, 0.15, 0.4, 0.6, 0.7, 0.8, 0.9, 1.7, 1.9], degree: 2 }),
  }),
  'steps with rows on their knots': () => ({
    ...sample(ROWS, (value) => Math.round(10 * value) / 10),
    basis: bspline({ knots: [0, 0.1, 0.3, 0.6, 0.7, 1], degree: 0 }),
  }),
};

const predicted = {
  Gaussian: gaussian({ count: 20 }),
  sigmoid: sigmoid({ count: 20 }),
  spline: bspline({ count: 20, degree: 4 }),
  'skewed spline': bspline({ knots: range(20, (i) => timestamp((i / 19) ** 1.5)), degree: 1 }),
};

/** A job whose time is always up. */
class Hurried extends Job {
  pauses = 0;

  override get due() {
    return true;
  }

  override async pause() {
    this.pauses++;
  }
}

export const binnedCases: Case[] = [
  ...Object.entries(suited).map<Case>(([label, make]) => ({
    name: `sums in bins meet the contract for ${label}`,
    backends: ['cpu'],
    async run(context) {
      const problem = make();
      const { design, sums } = await sumInBins(problem);
      if (!sums) return expect.fail('The bins were refused.');
      const diagnostics = { backend: 'cpu', precision: 'f64', passes: 1, errorEstimate: 0 } as const;
      const model = solveLinear(finish(toMoments(design, sums, diagnostics)), { tolerance: 1e-7 });
      await expectBasisContract(context, asWeights(problem), model, 1e-7);
    },
  })),
  ...Object.entries(predicted).map<Case>(([label, basis]) => ({
    name: `a ${label} model's polynomials on bins are within their own bound, near and far`,
    backends: ['cpu'],
    async run() {
      const { x, y } = sample(ROWS, timestamp);
      const { predictor, basis: placed } = await fitLinear(x, y, { basis });
      const grid = range(ROWS, (i) => timestamp(i < 2 ? 1e6 * (i - 0.5) : i / 70 - 0.5));
      const design = plainDesign(finish(toDataset({ x: toTable('x', repeated(grid)) })), placed);
      design.shift.set(predictor.shift);
      const vector = predictor.vectors.hi;
      expect(suitsBinnedMultiply(design, vector)).to.equal(true);
      const output = new Float64Array(COPIES * ROWS);
      const { valueError, count } = await binnedMultiply(design, vector, output, new Job({}));
      const expected = exactDesign(asColumn(grid), { kind: 'placed', basis: placed }).map((row) =>
        toNumber(dot([...row.map((value, j) => value - real(design.shift[j])), ONE], Array.from(vector, real))),
      );
      const bound = Math.hypot(...vector.map((weight, j) => weight * valueError[j])) / Math.sqrt(count);
      expect(bound).to.be.below(1e-10);
      expectWithin(output, repeated(expected), bound);
    },
  })),
  {
    name: 'a Gaussian that only its far tail reaches is left to the general kernel',
    backends: ['cpu'],
    async run(context) {
      const centers = [...range(10, (i) => i / 9), 2.2];
      const problem = { ...sample(ROWS, unit), basis: gaussian({ centers, width: 0.1 }) };
      expect((await sumInBins(problem)).sums).to.equal(undefined);
      const model = await fitLinear(repeated(problem.x.flat()), repeated(problem.y), { basis: problem.basis });
      expect(model.diagnostics.dependentColumns).to.deep.equal([]);
      await expectBasisContract(context, asWeights(problem), model);
    },
  },
  {
    name: 'the work on each bin is a step of its own, so a large basis does not hold the thread',
    backends: ['cpu'],
    async run() {
      const knots = range(21, (i) => i / 20);
      const { design } = await sumInBins({ ...sample(ROWS, unit), basis: bspline({ knots }) });
      const [summing, predicting] = [new Hurried({}), new Hurried({})];
      await binnedMethod.run(design, summing);
      const inputs = plainDesign(finish(toDataset({ x: design.data.x })), design.basis);
      await binnedMultiply(inputs, new Float64Array(inputs.width), new Float64Array(COPIES * ROWS), predicting);
      expect(Math.min(summing.pauses, predicting.pauses)).to.be.at.least(knots.length - 1);
    },
  },
  {
    name: 'a ridge meets the contract from bins that cannot resolve a spline whose only row is on its knot',
    backends: ['cpu'],
    async run(context) {
      const basis = bspline({ count: 12 });
      const problem = { ...sample(ROWS, unit), basis, alpha: 1 };
      problem.x[0] = [3];
      const { design, sums } = await sumInBins(problem);
      expect(sums).to.equal(undefined);
      const lenient = (await lenientBinnedMethod.run(design, new Job({}))) as GramSums;
      const diagnostics = { backend: 'cpu', precision: 'f64', passes: 1, errorEstimate: 0 } as const;
      const model = solveLinear(finish(toMoments(design, lenient, diagnostics)), { alpha: 1 });
      await expectBasisContract(context, asWeights(problem), model);
    },
  },
  {
    name: 'sums in bins name a value that is not finite',
    backends: ['cpu'],
    async run() {
      const problem = { ...sample(ROWS, unit), basis: bspline({ count: 8, domain: [0, 1] }) };
      problem.x[77] = [Number.POSITIVE_INFINITY];
      expect((await expectError(() => sumInBins(problem), 'NON_FINITE')).row).to.equal(77);
    },
  },
];
