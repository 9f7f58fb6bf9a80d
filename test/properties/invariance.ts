// Rescaling y or the weights, or reordering, sharding or streaming the rows, changes no answer beyond its units.
import fc from 'fast-check';
import { accumulate, fitLinear, type LinearModel, mergeMoments, solveLinear, summarize } from 'gramian';
import type { Case, Context } from '../contract/case.ts';
import { batchesOf } from '../inputs/stream-data.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits } from '../support/expect.ts';
import { Random } from '../support/random.ts';
import { commonFields, type Drawn, drawRows, inDrawnUnits } from './columns.ts';

const draws = fc.record(
  {
    ...commonFields,
    texture: fc.constantFrom('normal' as const, 'heavyTailed' as const, 'fewLevels' as const),
    offset: fc.constantFrom<number>(0, 2, 5),
    scale: fc.constantFrom<number>(0, 12),
    cols: fc.integer({ min: 1, max: 4 }),
    noise: fc.constantFrom<number>(1, 1e-3, 1e-7),
    shards: fc.integer({ min: 2, max: 5 }),
  },
  { noNullPrototype: true },
);

/** `rows` outlasts a stream's first chunk on the CPU. */
async function expectInvariance(draw: Drawn<typeof draws>, { options }: Context, rows: number): Promise<void> {
  const random = new Random(draw.seed);
  const plain = drawRows(random, draw, rows, draw.cols, 0);
  const [x, y] = [inDrawnUnits(random, draw, plain), random.linearTarget(plain, draw.noise)];
  const base = await fitLinear(x, y, options);
  const [fitted, terms] = [await base.predict(x.slice(0, 50)), summarize(base).terms.slice(1)];

  // Powers of two rescale without rounding, which a tight fit would feel.
  const [unit, weight] = [2 ** Math.round(random.uniform(-60, 60)), 10 ** random.uniform(-12, 12)];
  const order = range(rows, (k) => (k * 7919) % rows);
  const size = Math.ceil(rows / draw.shards);
  const shard = (index: number) => {
    const [start, end] = [index * size, (index + 1) * size];
    return accumulate(x.slice(start, end), y.slice(start, end), options);
  };
  const open = () => batchesOf(rows, size, (k) => [...x[k], y[k]]);
  const variants: [label: string, model: LinearModel, ofY?: number, ofWeights?: number][] = [
    [
      'rescaled y',
      await fitLinear(
        x,
        y.map((value) => unit * value),
        options,
      ),
      unit,
    ],
    ['rescaled weights', await fitLinear(x, y, { ...options, weights: y.map(() => weight) }), 1, weight],
    [
      'reordered',
      await fitLinear(
        order.map((k) => x[k]),
        order.map((k) => y[k]),
        options,
      ),
    ],
    ['sharded', solveLinear(mergeMoments(await Promise.all(range(draw.shards, shard))))],
    ['reopened', await fitLinear(open, options)],
    ['streamed', await fitLinear(open(), options)],
  ];
  for (const [label, model, ofY = 1, ofWeights = 1] of variants) {
    const errors = summarize(model)
      .terms.slice(1)
      .map(({ standardError }) => standardError);
    expectClose(
      (await model.predict(x.slice(0, 50))).map((value) => value / ofY),
      fitted,
      2e-6,
      label,
    );
    expectDigits(model.residualSumOfSquares, Number(base.residualSumOfSquares) * ofY ** 2 * ofWeights, 5.7, label);
    expectDigits(
      errors,
      terms.map(({ standardError }) => Number(standardError) * ofY),
      5.5,
      label,
    );
  }
}

export const invarianceCase: Case = {
  name: 'a fit is the same in any units, order and division of its rows',
  run(context) {
    const [rows, numRuns] = context.backend === 'cpu' ? [70_001, 6] : [701, 3];
    const property = fc.asyncProperty(draws, (draw) => expectInvariance(draw, context, rows));
    return fc.assert(property, { seed: 1, numRuns, unbiased: true, endOnFailure: true, includeErrorInReport: true });
  },
};
