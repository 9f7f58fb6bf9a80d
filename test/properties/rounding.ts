// Fits whose answer lies near the rounding of their values.

import { expect } from 'chai';
import fc from 'fast-check';
import { range } from '../support/arrays.ts';
import { fitProblem, measureLinear } from '../support/linear.ts';
import { Random } from '../support/random.ts';
import { commonFields, type Drawn, drawRows, drawUnits, drawWeights, inDrawnUnits } from './columns.ts';
import type { Family } from './trial.ts';

const tightDraws = fc.record(
  {
    ...commonFields,
    offset: fc.constantFrom<number>(0, 0, 2),
    cols: fc.constantFrom<number>(1, 3, 17),
    /** Digits of y above its noise. */
    tightness: fc.integer({ min: 4, max: 12 }),
    tolerance: fc.constant(1e-6),
  },
  { noNullPrototype: true },
);

/** The fit sees many copies of a few rows, whose roundings add up, and the oracle sees the copies as weights. */
export const tightFits: Family<Drawn<typeof tightDraws>> = {
  name: 'long fits with noise down to 1e-12 of y',
  draws: tightDraws,
  quickRuns: 8,
  excuses: () => [],
  async measure(draw, { options, backend }) {
    const [random, rows] = [new Random(draw.seed), 211];
    const copies = Math.ceil((backend === 'cpu' ? 2 ** 21 : 2 ** 15) / rows / (draw.cols + 2));
    const plain = drawRows(random, draw, rows, draw.cols, 1);
    const y = random.linearTarget(plain, 10 ** -draw.tightness).map(drawUnits(random, draw));
    const [x, weights] = [inDrawnUnits(random, draw, plain), drawWeights(random, draw, rows)];
    const copied = <T>(values: T[]) =>
      range(rows * copies, (k) => values[draw.sorted ? Math.floor(k / copies) : k % rows]);
    const model = await fitProblem({ x: copied(x), y: copied(y), weights: weights && copied(weights) }, options);
    const whole = { x, y, weights: weights ?? range(rows, () => 1) };
    // A product with the number of copies would round the weights, so the sum is divided instead.
    const once = {
      ...model,
      residualSumOfSquares: Number(model.residualSumOfSquares) / copies,
      predict: model.predict,
    };
    return { diagnostics: model.diagnostics, measurements: await measureLinear(whole, once, options) };
  },
};

const roundedDraws = fc.record(
  {
    ...commonFields,
    texture: fc.constant('normal' as const),
    weighting: fc.constantFrom('none' as const, 'mild' as const),
    offset: fc.constantFrom<number>(0, 3, 6, 9),
    scale: fc.constantFrom<number>(0, 3, 20),
    rows: fc.integer({ min: 30, max: 400 }),
    cols: fc.integer({ min: 2, max: 5 }),
    kind: fc.constantFrom('constant', 'multiple', 'sum'),
    tolerance: fc.constant(1e-6),
  },
  { noNullPrototype: true },
);

/** A last column is worked out from the others in float64, and must add nothing to the fit of those. */
export const roundedFits: Family<Drawn<typeof roundedDraws>> = {
  name: 'fits with a column that is constant or dependent but for rounding',
  draws: roundedDraws,
  quickRuns: 30,
  excuses: () => [],
  async measure(draw, { options }) {
    const random = new Random(draw.seed);
    const plain = drawRows(random, draw, draw.rows, draw.cols, 1);
    const [factor, weights] = [10 ** random.uniform(-draw.scale, draw.scale), drawWeights(random, draw, draw.rows)];
    const derive = {
      constant: (_: number[], k: number) => (factor * (k + 1)) / (k + 1),
      multiple: ([a]: number[]) => factor * a,
      sum: ([a, b]: number[]) => a + b,
    }[draw.kind];
    const x = inDrawnUnits(random, draw, plain).map((row, k) => [...row, derive(row, k)]);
    const problem = { x, y: random.linearTarget(plain, 0.3), weights };
    const model = await fitProblem(problem, options);
    expect(model.diagnostics.rank).to.equal(draw.cols);
    const meant = draw.kind === 'constant' ? { ...problem, x: x.map((row) => row.with(-1, factor)) } : problem;
    return { diagnostics: model.diagnostics, measurements: await measureLinear(meant, model, options) };
  },
};
