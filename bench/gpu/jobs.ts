// The jobs that a real GPU is judged by.
import { randomInt } from 'node:crypto';
import { type Basis, bspline, fitGlm, fitLinear, fitPca, fourier, join, polynomial, product, upload } from 'gramian';
import type { Settings } from '../contenders/contender.ts';
import { toBasis } from '../contenders/gramian.ts';
import type { Matrix } from '../linalg/dense.ts';
import { embeddings, linearTarget } from '../problems/generate.ts';
import { type Answer, isLinear, type LinearProblem, type Problem } from '../problems/problem.ts';
import { Random } from '../problems/random.ts';
import { tinyOf, withRows } from '../problems/resize.ts';
import { sizeLabel, WORKLOADS, type Workload } from '../problems/workloads.ts';

export interface GpuJob {
  label: string;
  create(tiny: boolean): Problem;
  /** In place of the problem's. */
  basis?: Basis;
  resident?: boolean;
  /** How a least-squares job is handed its rows, if not as a matrix. */
  form?: keyof typeof FORMS;
  /** Goals: ratios over the CPU backend and scikit-learn, a time, and the host's share, which null only measures. */
  overCpu?: number;
  overScikitLearn?: number;
  ms?: number;
  hostShare?: number | null;
  laterPassShare?: number;
}

const BATCH_ROWS = 10_000;

const FORMS = {
  table({ data, rows, cols }: Matrix, y: Float64Array, settings: Settings) {
    const column = (j: number) => new Float64Array(rows).map((_, row) => data[row * cols + j]);
    const table = { ...Object.fromEntries(Array.from({ length: cols }, (_, j) => [`x${j}`, column(j)])), y };
    return () => fitLinear(table, { ...settings, target: 'y' });
  },
  weighted(x: Matrix, y: Float64Array, settings: Settings) {
    const weights = y.map((_, row) => 1 + (row % 7));
    return () => fitLinear(x, y, { ...settings, weights });
  },
  stream({ data, rows, cols }: Matrix, y: Float64Array, settings: Settings) {
    function* batches() {
      for (let first = 0; first < rows; first += BATCH_ROWS) {
        const end = Math.min(first + BATCH_ROWS, rows);
        yield {
          x: { data: data.subarray(first * cols, end * cols), rows: end - first, cols },
          y: y.subarray(first, end),
        };
      }
    }
    return () => fitLinear(batches, settings);
  },
};

/** The problem, with so many times its rows unless it is to be tiny. */
const sized =
  (create: (tiny: boolean) => Problem, times = 1) =>
  (tiny: boolean) => {
    const problem = create(tiny);
    return tiny ? tinyOf(problem) : times > 1 ? withRows(problem, times * (problem.x as Matrix).rows) : problem;
  };

const workload = (id: string, times = 1) => sized((WORKLOADS.find((each) => each.id === id) as Workload).create, times);

const embedded = sized(
  (tiny) => ({ task: 'fitPca', x: embeddings(new Random(1), 5000, tiny ? 60 : 768), components: 50 }),
  20,
);

function narrowed(tiny: boolean): Problem {
  const problem = workload('A')(tiny);
  const x = problem.x as Matrix;
  return { ...problem, x: { ...x, data: Float32Array.from(x.data) } };
}

/** About A's size, in a shape that is drawn anew for each run. */
const FRESH = { rows: randomInt(500_000, 900_000), cols: randomInt(24, 56) };

const fresh = sized((tiny) => {
  const random = new Random(FRESH.rows);
  return linearTarget(random, random.normals(tiny ? 1200 : FRESH.rows, FRESH.cols));
});

/** Each column has 0.7 of the one before added. */
const logistic = sized((tiny): LinearProblem => {
  const random = new Random(1);
  const x = random.normals(tiny ? 1200 : 1_000_000, 32);
  for (let at = 0; at < x.data.length; at++) if (at % x.cols) x.data[at] += 0.7 * x.data[at - 1];
  const y = linearTarget(random, x).y.map((signal) => Number(random.uniform() < 1 / (1 + Math.exp(-signal / 8))));
  return { task: 'fitLinear', x, y, family: 'binomial' };
});

const uniform = (cols: number) =>
  sized((tiny): LinearProblem => {
    const [random, rows] = [new Random(cols), tiny ? 1200 : 1_000_000];
    const x = { data: new Float64Array(rows * cols).map(() => random.uniform(-1, 1)), rows, cols };
    return { ...linearTarget(random, x), alpha: 1 };
  });

const parts = [bspline({ count: 32 }), fourier({ period: 2, harmonics: 16 }), polynomial({ degree: 8 }), undefined];

export const JOBS: GpuJob[] = [
  { label: 'A', create: workload('A'), overCpu: 1.5, hostShare: 1.5 },
  { label: 'A from Float32Array', create: narrowed, hostShare: 2 },
  { label: 'A resident', create: workload('A'), resident: true, hostShare: 0.15 },
  { label: 'A as a table', create: workload('A'), form: 'table', hostShare: 1.5 },
  { label: 'A with weights', create: workload('A'), form: 'weighted', hostShare: 1.5 },
  { label: 'A as a stream', create: workload('A'), form: 'stream', hostShare: 1.5 },
  { label: 'A as a stream of Float32Array', create: narrowed, form: 'stream', hostShare: 2 },
  { label: `Fresh, ${sizeLabel(FRESH.rows, FRESH.cols)}`, create: fresh, hostShare: 1.5 },
  { label: 'B', create: workload('B'), overCpu: 5, hostShare: 2.5 },
  { label: 'E', create: workload('E'), overCpu: 5 },
  { label: 'F', create: workload('F'), overCpu: 5, hostShare: null },
  { label: 'K', create: embedded, overCpu: 5, hostShare: 3 },
  { label: 'K resident', create: embedded, resident: true, overScikitLearn: 10 },
  {
    label: 'I: logistic, 1,000,000 × 32',
    create: logistic,
    overScikitLearn: 10,
    hostShare: null,
    laterPassShare: 0.15,
  },
  { label: 'Splines, 1,000,000 × 4', create: uniform(4), basis: bspline({ count: 32 }) },
  { label: 'Fourier, 1,000,000 × 1', create: uniform(1), basis: fourier({ period: 2, harmonics: 64 }) },
  { label: 'Products to degree 5, 1,000,000 × 4', create: uniform(4), basis: polynomial({ degree: 5 }) },
  {
    label: 'Join, 1,000,000 × 4',
    create: uniform(4),
    basis: join(parts.map((basis, columns) => ({ columns, basis }))),
  },
  {
    label: 'Product of two splines, 1,000,000 × 2',
    create: uniform(2),
    basis: product([0, 1].map((columns) => ({ columns, basis: bspline({ count: 10 }) }))),
  },
  { label: 'A resident, ten times the rows', create: workload('A', 10), resident: true, ms: 16 },
  { label: 'H, ten times the rows', create: workload('H', 10), overScikitLearn: 10 },
];

/** The public call, after any upload that is not to be timed. */
export async function prepare(job: GpuJob, problem: Problem, settings: Settings) {
  const held: { dispose(): void }[] = [];
  const place = async <Rows>(rows: Rows): Promise<Rows> => {
    if (!job.resident || settings.backend === 'cpu') return rows;
    const resident = await upload(rows as Matrix, { ...settings, maxBytes: 2 ** 32 });
    if (resident.location !== 'gpu') throw new Error('The device has no room for the rows.');
    held.push(resident);
    return resident as Rows;
  };
  const x = await place(problem.x as Matrix);
  const y = isLinear(problem) ? await place(problem.y) : new Float64Array();
  const plainly = () => {
    if (!isLinear(problem)) return fitPca(x, { ...settings, components: problem.components });
    if (problem.family) return fitGlm(x, y, { ...settings, family: problem.family });
    const basis = job.basis ?? (problem.basis && toBasis(problem.basis));
    return fitLinear(x, y, { ...settings, alpha: problem.alpha, basis });
  };
  const run = job.form ? FORMS[job.form](x, y, settings) : plainly;
  const call = async (): Promise<Answer> => {
    const fit = await run();
    return { fit, diagnostics: fit.diagnostics };
  };
  return { call, dispose: () => held.map((each) => each.dispose()) };
}
