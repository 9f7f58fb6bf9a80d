import fc from 'fast-check';
import { fitPca } from 'gramian';
import { exactPca } from '../oracle/pca.ts';
import { measurePca, SOLVERS } from '../support/pca.ts';
import { Random } from '../support/random.ts';
import { commonFields, type Drawn, drawRows, drawWeights, inDrawnUnits, longShape } from './columns.ts';
import type { Family } from './trial.ts';

const fields = {
  ...commonFields,
  scale: fc.constantFrom<number>(0, 0, 1, 3, 90),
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
  excuses({ solver }) {
    if (solver === 'auto') return [];
    return solver === 'covariance' ? ['ACCURACY'] : ['NOT_CONVERGED'];
  },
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
