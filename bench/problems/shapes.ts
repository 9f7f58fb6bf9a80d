import { curve, factorData, gaussians, linearTarget, toBytes } from './generate.ts';
import { type Problem, toRows } from './problem.ts';
import { Random } from './random.ts';
import { sizeLabel, type Workload } from './workloads.ts';

type Range = [low: number, high: number];

interface Family {
  id: string;
  title: string;
  cols: Range;
  /** Rows × columns, about. It keeps a family's cost alike from seed to seed. */
  cells: number;
  create(random: Random, rows: number, cols: number): Problem;
}

const COMPONENTS = 7;

function ols(random: Random, rows: number, cols: number) {
  return linearTarget(random, random.normals(rows, cols));
}

const FAMILIES: Family[] = [
  { id: 'narrow', title: 'OLS', cols: [3, 20], cells: 4e6, create: ols },
  { id: 'broad', title: 'OLS', cols: [60, 200], cells: 3e6, create: ols },
  {
    id: 'f32',
    title: 'OLS from Float32Array',
    cols: [20, 70],
    cells: 4e6,
    create(random, rows, cols) {
      return linearTarget(random, { data: new Float32Array(random.normals(rows, cols).data), rows, cols });
    },
  },
  {
    id: 'nested',
    title: 'OLS from number[][]',
    cols: [8, 40],
    cells: 2e6,
    create(random, rows, cols) {
      const x = random.normals(rows, cols);
      return { ...linearTarget(random, x), x: toRows(x) };
    },
  },
  {
    id: 'weights',
    title: 'Weighted OLS',
    cols: [15, 60],
    cells: 4e6,
    create: (random, rows, cols) => ({
      ...ols(random, rows, cols),
      weights: new Float64Array(rows).map(() => random.uniform(0.1, 3)),
    }),
  },
  {
    id: 'gaussian',
    title: 'Gaussian basis, points × functions',
    cols: [15, 60],
    cells: 4e6,
    create: (random, rows, cols) => curve(random, rows, gaussians(cols)),
  },
  {
    id: 'uint8',
    title: `PCA top ${COMPONENTS} from Uint8Array`,
    cols: [100, 250],
    cells: 4e6,
    create: (random, rows, cols) => ({
      task: 'fitPca',
      x: toBytes(factorData(random, rows, cols)),
      components: COMPONENTS,
    }),
  },
  {
    id: 'wide',
    title: `PCA top ${COMPONENTS}`,
    cols: [3000, 6000],
    cells: 3e6,
    create: (random, rows, cols) => ({ task: 'fitPca', x: factorData(random, rows, cols), components: COMPONENTS }),
  },
  {
    id: 'predict',
    title: 'predict',
    cols: [15, 60],
    cells: 4e6,
    create: (random, rows, cols) => ({ ...ols(random, rows, cols), task: 'predict' }),
  },
  {
    id: 'transform',
    title: 'transform to 15 components',
    cols: [100, 250],
    cells: 4e6,
    create: (random, rows, cols) => ({ task: 'transform', x: factorData(random, rows, cols), components: 15 }),
  },
];

/** Odd sizes and other kinds of input, drawn from the seed, which no kernel can have been tuned to. */
export function drawShapes(seed: number): Workload[] {
  return FAMILIES.map(({ id, title, cols: range, cells, create }, index) => {
    const random = new Random(seed + index);
    const cols = random.odd(...range);
    const rows = random.odd((0.7 * cells) / cols, (1.3 * cells) / cols);
    return { id, title: `${title}, ${sizeLabel(rows, cols)}`, create: () => create(new Random(seed), rows, cols) };
  });
}
