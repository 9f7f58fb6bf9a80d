import { expect } from 'chai';
import fc from 'fast-check';
import { accumulate, type FitPcaOptions, fitPca, fitPcr, mergeMoments, solvePca } from 'gramian';
import { exactPca, exactPcr } from '../oracle/pca.ts';
import { range } from '../support/arrays.ts';
import { measurePca, SOLVERS } from '../support/pca.ts';
import { Random } from '../support/random.ts';
import { commonFields, type Drawn, drawRows, drawWeights, inDrawnUnits, keysOf, longShape } from './columns.ts';
import type { Family } from './trial.ts';

const fields = {
  ...commonFields,
  scale: fc.constantFrom<number>(0, 0, 1, 3, 12, 12, 90),
  rows: fc.oneof(fc.integer({ min: 2, max: 20 }), fc.integer({ min: 21, max: 600 })),
  cols: fc.integer({ min: 1, max: 9 }),
  components: fc.integer({ min: 1, max: 5 }),
  condition: fc.integer({ min: 0, max: 12 }),
  solver: fc.oneof(fc.constant('auto' as const), fc.constantFrom(...SOLVERS)),
  center: fc.constantFrom(true, true, true, false),
  standardise: fc.boolean(),
  tolerance: fc.constantFrom<number>(1e-6, 1e-6, 1e-2, 1e-4, 1e-9, 1e-12),
};

const draws = fc.record(fields, { noNullPrototype: true });

export const pcaFits: Family<Drawn<typeof draws>> = {
  name: 'PCAs of condition 1 to 1e12',
  draws,
  quickRuns: 80,
  // Ascent is slow where variances lie close together, and 31 digits leave only 7 at a condition of 1e12.
  excuses: ({ solver, tolerance }) => [
    ...(solver === 'gradient' ? ['NOT_CONVERGED'] : []),
    ...(tolerance < 1e-6 ? ['ACCURACY'] : []),
  ],
  async measure(draw, { options }) {
    const { rows, cols, solver, tolerance } = draw;
    const random = new Random(draw.seed);
    const x = inDrawnUnits(random, draw, drawRows(random, draw, rows, cols, draw.condition));
    const settings = { weights: drawWeights(random, draw, rows), center: draw.center, scale: draw.standardise };
    const counted = settings.weights?.filter((weight) => weight > 0).length ?? rows;
    const components = Math.min(draw.components, counted, cols);
    const pca = await fitPca(x, { ...options, ...settings, components, solver, tolerance });
    return { diagnostics: pca.diagnostics, measurements: measurePca(exactPca({ x, ...settings }), pca) };
  },
};

export const loosePcaFits: typeof pcaFits = {
  ...pcaFits,
  name: 'long PCAs at loose tolerances',
  draws: fc.record(
    {
      ...fields,
      ...longShape,
      condition: fc.constantFrom<number>(0, 1, 2),
      solver: fc.constantFrom('auto', 'covariance', 'subspace'),
      tolerance: fc.constantFrom<number>(1e-2, 1e-3, 1e-4, 1e-5),
    },
    { noNullPrototype: true },
  ),
  quickRuns: 6,
};

export const longGradedPcaFits: typeof pcaFits = {
  ...pcaFits,
  name: 'long PCAs with units from 1e-12 to 1e12',
  draws: fc.record(
    {
      ...fields,
      ...longShape,
      scale: fc.constant<number>(12),
      standardise: fc.constant(false),
      solver: fc.constantFrom('auto', 'covariance', 'subspace'),
      condition: fc.constantFrom<number>(0, 1),
      tolerance: fc.constantFrom<number>(1e-3, 1e-4, 1e-5),
    },
    { noNullPrototype: true },
  ),
  quickRuns: 3,
};

type Rows = { x: number[][]; weights?: number[] };

function pieces({ x, weights }: Rows): Rows[] {
  const cuts = [0, 0.3, 0.7, 1].map((share) => Math.round(share * x.length));
  return range(3, (i) => ({ x: x.slice(cuts[i], cuts[i + 1]), weights: weights?.slice(cuts[i], cuts[i + 1]) }));
}

/** Ways to hand over the same rows, none of which may change the answer. */
const deliveries = {
  whole: ({ x, weights }: Rows, options: FitPcaOptions) => fitPca(x, { ...options, weights }),
  reversed: ({ x, weights }: Rows, options: FitPcaOptions) =>
    fitPca(x.toReversed(), { ...options, weights: weights?.toReversed() }),
  reweighted: ({ x, weights }: Rows, options: FitPcaOptions) =>
    fitPca(x, { ...options, weights: x.map((_, k) => (weights?.[k] ?? 1) * 2 ** -70) }),
  streamed: (rows: Rows, options: FitPcaOptions) => fitPca(() => pieces(rows), { ...options, solver: 'auto' }),
  async sharded(rows: Rows, { components, center, scale, solver: _, ...options }: FitPcaOptions) {
    const shards = await Promise.all(pieces(rows).map(({ x, weights }) => accumulate(x, { ...options, weights })));
    return solvePca(mergeMoments(shards), { components, center, scale, tolerance: options.tolerance });
  },
};

const roundedDraws = fc.record(
  {
    ...fields,
    rows: fc.integer({ min: 30, max: 200 }),
    cols: fc.integer({ min: 2, max: 5 }),
    components: fc.integer({ min: 1, max: 7 }),
    delivery: keysOf(deliveries),
    tolerance: fc.constantFrom<number>(1e-6, 1e-6, 1e-3, 1e-9),
  },
  { noNullPrototype: true },
);

export const roundedPcaFits: Family<Drawn<typeof roundedDraws>> = {
  name: 'PCAs in any order, shards or stream, with columns that are constant or dependent up to rounding,',
  draws: roundedDraws,
  quickRuns: 25,
  // The GPU's Moments have 62 bits a value, too few where a dependence lies among columns 1e15 times larger than others.
  excuses: ({ solver, delivery }, { device }) => [
    ...(solver === 'gradient' ? ['NOT_CONVERGED'] : []),
    ...(device && delivery === 'sharded' ? ['ACCURACY'] : []),
  ],
  async measure(draw, { options }) {
    const { rows, cols, solver, tolerance } = draw;
    const random = new Random(draw.seed);
    // Integers in units that are powers of two add up exactly. The oracle gets those, and the fit gets them rounded.
    const units = range(cols + 1, () => 2 ** (random.integer(81) - 60));
    const ideal = drawRows(random, { ...draw, texture: 'normal' }, rows, cols, draw.condition % 3).map((row) => {
      const whole = row.map((value) => Math.round((value + 3) * 2 ** 20));
      const inUnits = whole.map((value, j) => value * units[j < 2 ? 0 : j]);
      return [...inUnits, (whole[0] - 3 * whole[1]) * units[0], 1999 * units[cols]];
    });
    const rounded = (value: number) => value * (1 + (random.integer(3) - 1) * Number.EPSILON);
    const x = ideal.map((row) => row.map((value, j) => (j < cols ? value : rounded(value))));
    const [weights, scale] = [drawWeights(random, draw, rows), draw.standardise];
    const components = Math.min(draw.components, cols + 2);
    const pca = await deliveries[draw.delivery]({ x, weights }, { ...options, scale, components, solver, tolerance });
    expect(pca.diagnostics.constantColumns).to.deep.equal([cols + 1]);
    const rounding = scale ? 1e-13 : 2 ** 25 * units[0] * Number.EPSILON;
    const measurements = measurePca(exactPca({ x: ideal, weights, scale }), pca, rounding);
    return { diagnostics: pca.diagnostics, measurements };
  },
};

const pcrDraws = fc.record(
  {
    ...fields,
    rows: fc.integer({ min: 12, max: 200 }),
    texture: fc.constantFrom('normal' as const, 'heavyTailed' as const),
    offset: fc.constantFrom<number>(0, 2),
    condition: fc.integer({ min: 0, max: 7 }),
    noise: fc.constantFrom<number>(1, 1, 6, 12),
    tolerance: fc.constantFrom<number>(1e-6, 1e-6, 1e-3, 1e-9),
  },
  { noNullPrototype: true },
);

export const pcrFits: Family<Drawn<typeof pcrDraws>> = {
  name: 'regressions on components in any units',
  draws: pcrDraws,
  quickRuns: 20,
  excuses: () => [],
  async measure(draw, { options }) {
    const { rows, cols, tolerance } = draw;
    const random = new Random(draw.seed);
    const plain = drawRows(random, draw, rows, cols, draw.condition);
    const [x, y] = [inDrawnUnits(random, draw, plain), random.linearTarget(plain, 10 ** -draw.noise)];
    const weights = drawWeights(random, { ...draw, weighting: draw.weighting === 'none' ? 'none' : 'mild' }, rows);
    // Two scaled columns always have the same components, whose variances may all but tie.
    const settings = { weights, scale: draw.standardise && cols > 2, components: Math.min(draw.components, cols) };
    const { coefficients, residualSumOfSquares, diagnostics } = await fitPcr(x, y, {
      ...options,
      ...settings,
      tolerance,
    });
    const exact = exactPcr({ x, y, ...settings });
    const errors = {
      coefficients: exact.coefficientError(coefficients),
      'the residual sum': Math.abs((residualSumOfSquares ?? exact.residualSum) / exact.residualSum - 1),
    };
    if (draw.noise < 8 && tolerance >= 1e-6) expect(residualSumOfSquares).to.be.a('number');
    const estimate = diagnostics.errorEstimate;
    return { diagnostics, measurements: Object.entries(errors).map(([name, error]) => ({ name, error, estimate })) };
  },
};
