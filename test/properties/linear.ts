import fc from 'fast-check';
import type { Context } from '../contract/case.ts';
import type { BasisSpec } from '../oracle/design.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { asColumn, columnOf, linspace, range } from '../support/arrays.ts';
import { fitProblem, measureLinear } from '../support/linear.ts';
import { Random } from '../support/random.ts';
import { commonFields, type Drawn, drawRows, drawUnits, drawWeights, inDrawnUnits, longShape } from './columns.ts';
import type { Family, Success } from './trial.ts';

const fitFields = {
  ...commonFields,
  rows: fc.oneof(fc.integer({ min: 2, max: 20 }), fc.integer({ min: 21, max: 1200 })),
  noise: fc.constantFrom<number>(1, 0.1, 1e-4, 0),
  intercept: fc.constantFrom(true, true, true, false),
  tolerance: fc.constantFrom<number>(1e-6, 1e-6, 1e-2, 1e-4, 1e-9, 1e-12),
};

const columnFields = {
  ...fitFields,
  cols: fc.integer({ min: 1, max: 12 }),
  condition: fc.integer({ min: 0, max: 12 }),
  /** Alpha, over the number of rows. */
  ridge: fc.constantFrom<number>(0, 0, 0, 1e-8, 1),
};

const columnDraws = fc.record(columnFields, { noNullPrototype: true });

/** Long and undemanding, which is where the library chooses f32. */
const looseDraws = fc.record(
  {
    ...columnFields,
    ...longShape,
    condition: fc.constantFrom<number>(0, 0, 0.5, 1, 2),
    noise: fc.constantFrom<number>(3, 1, 0.1),
    tolerance: fc.constantFrom<number>(1e-2, 1e-3, 1e-4, 1e-5),
  },
  { noNullPrototype: true },
);

/** Too large to count as small jobs, so the CPU starts from f32 or float64 and may have to refine. */
const wideDraws = fc
  .record(
    {
      ...columnFields,
      // The oracle is slow to confirm a lost rank at this width, so these stay clear of one.
      weighting: fc.constantFrom('none', 'mild', 'counts'),
      offset: fc.constantFrom(0, 1),
      condition: fc.integer({ min: 0, max: 6 }),
      cols: fc.integer({ min: 30, max: 110 }),
    },
    { noNullPrototype: true },
  )
  .map((draw) => ({ ...draw, rows: draw.rows + Math.ceil(4e6 / draw.cols ** 2) }));

const dependentFields = {
  ...columnFields,
  rows: fc.integer({ min: 8, max: 200 }),
  cols: fc.integer({ min: 1, max: 6 }),
  condition: fc.integer({ min: 0, max: 5 }),
  scale: fc.constantFrom<number>(0, 1, 3, 6, 9, 20),
  ridge: fc.constant(0),
  /** Whether the dependences hold exactly, or only to rounding. */
  exact: fc.boolean(),
  /** Groups of columns that depend on each other. */
  groups: fc.integer({ min: 1, max: 3 }),
};

const dependentDraws = fc.record(dependentFields, { noNullPrototype: true });

/** Too large to count as small jobs, and too hard for float64, which is where the CPU preconditions. */
const tallDraws = fc.record(
  {
    ...dependentFields,
    rows: fc.integer({ min: 9000, max: 10_000 }),
    cols: fc.constant(20),
    condition: fc.integer({ min: 2, max: 11 }),
    groups: fc.integer({ min: 0, max: 1 }),
  },
  { noNullPrototype: true },
);

const curveDraws = fc.record(
  {
    ...fitFields,
    scale: fc.constantFrom<number>(0, 3),
    kind: fc.constantFrom('polynomial', 'gaussian', 'sigmoid'),
    size: fc.integer({ min: 2, max: 12 }),
    /** The width, over the gap between centres. */
    spacings: fc.constantFrom<number>(0.5, 1, 2, 4),
  },
  { noNullPrototype: true },
);

function columnProblem(draw: Drawn<typeof columnDraws>): LinearProblem {
  const random = new Random(draw.seed);
  const x = drawRows(random, draw, draw.rows, draw.cols, draw.condition);
  return {
    x: inDrawnUnits(random, draw, x),
    y: random.linearTarget(x, draw.noise).map(drawUnits(random, draw)),
    weights: drawWeights(random, draw, draw.rows),
    intercept: draw.intercept,
    alpha: draw.ridge * draw.rows,
  };
}

/** Adds a duplicate, a sum or a full set of dummies for each group, as integers in units of their own. */
function dependentProblem(draw: Drawn<typeof dependentDraws>): LinearProblem {
  const problem = columnProblem(draw);
  const random = new Random(draw.seed + 1);
  const kinds = [
    (a: number) => [a, 3 * a],
    (a: number, b: number) => [a, b, a + 5 * b],
    (a: number) => range(3, (level) => Number(a % 3 === level)),
  ];
  for (let group = 0; group < draw.groups; group++) {
    const kind = kinds[random.integer(kinds.length)];
    const units = range(
      3,
      () => (draw.exact ? 1 : random.uniform(1, 2)) * 2 ** Math.round(3 * random.uniform(-draw.scale, draw.scale)),
    );
    for (const row of problem.x)
      row.push(...kind(random.integer(99), random.integer(99)).map((value, j) => value * units[j]));
  }
  return problem;
}

function curveBasis({ kind, size, spacings }: Drawn<typeof curveDraws>, units: (value: number) => number): BasisSpec {
  if (kind === 'polynomial') return { kind, degree: size };
  const centers = linspace(-1, 1, size).map(units);
  const width = spacings * (centers[1] - centers[0]);
  return kind === 'gaussian' ? { kind, centers: asColumn(centers), width } : { kind, centers, width };
}

function curveProblem(draw: Drawn<typeof curveDraws>): LinearProblem {
  const random = new Random(draw.seed);
  const x = columnOf(drawRows(random, draw, draw.rows, 1, 0), 0).map(Math.tanh);
  const units = drawUnits(random, draw);
  return {
    x: asColumn(x.map(units)),
    y: x.map((value) => Math.sin(3 * value) + draw.noise * random.normal()).map(drawUnits(random, draw)),
    basis: curveBasis(draw, units),
    weights: drawWeights(random, draw, draw.rows),
    intercept: draw.intercept,
  };
}

async function measure(problem: LinearProblem, tolerance: number, context: Context): Promise<Success> {
  const options = { ...context.options, tolerance };
  const model = await fitProblem(problem, options);
  return { diagnostics: model.diagnostics, measurements: await measureLinear(problem, model, options) };
}

const excuses = () => ['ACCURACY'];

export const columnFits: Family<Drawn<typeof columnDraws>> = {
  name: 'fits of condition 1 to 1e12',
  draws: columnDraws,
  quickRuns: 150,
  excuses,
  measure: (draw, context) => measure(columnProblem(draw), draw.tolerance, context),
};

export const looseFits: typeof columnFits = {
  ...columnFits,
  name: 'long fits at loose tolerances',
  draws: looseDraws,
  quickRuns: 10,
};

export const wideFits: typeof columnFits = { ...columnFits, name: 'wide fits', draws: wideDraws, quickRuns: 10 };

export const dependentFits: Family<Drawn<typeof dependentDraws>> = {
  name: 'fits with dependent columns',
  draws: dependentDraws,
  quickRuns: 30,
  excuses,
  measure: (draw, context) => measure(dependentProblem(draw), draw.tolerance, context),
};

export const tallFits: typeof dependentFits = {
  ...dependentFits,
  name: 'tall, hard fits',
  draws: tallDraws,
  quickRuns: 2,
};

export const curveFits: Family<Drawn<typeof curveDraws>> = {
  name: 'fits in a basis',
  draws: curveDraws,
  quickRuns: 60,
  excuses,
  measure: (draw, context) => measure(curveProblem(draw), draw.tolerance, context),
};
