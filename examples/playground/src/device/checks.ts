// The self-test: one problem for each kernel, with the tolerance that leads the library to it on a GPU.
import {
  type Basis,
  bspline,
  type Diagnostics,
  type FitLinearOptions,
  fitLinear,
  fitPca,
  fourier,
  type GlmModel,
  gaussian,
  type JobOptions,
  join,
  type LinearModel,
  pcaGradient,
  polynomial,
  randomFourier,
  sigmoid,
  upload,
} from 'gramian';
import { errorOf, pairedRows, type Regression, walshBytes } from './problems.ts';

export interface Measured {
  /** Against the known answer. */
  readonly error: number;
  readonly diagnostics: Diagnostics;
}

interface Check {
  readonly name: string;
  readonly tolerance: number;
  run(job: JobOptions): Promise<Measured>;
}

const ROWS = 2048;
const CENTERS = [-1, -0.6, -0.2, 0.2, 0.6, 1];
const WIDTH = 0.3;
const WAVES = {
  frequencies: [
    [0.3, -0.7],
    [0.55, 0.2],
  ],
  phases: [0.1, 0.8],
};

const bell = (x: number) => (center: number) => Math.exp(-(((x - center) / WIDTH) ** 2) / 2);
const wave = (turns: number) => [Math.sin(2 * Math.PI * turns), Math.cos(2 * Math.PI * turns)];

export function measure(model: LinearModel | GlmModel, { intercept, coefficients }: Regression): Measured {
  const error = errorOf([model.intercept, ...model.coefficients], [intercept, ...coefficients]);
  return { error, diagnostics: model.diagnostics };
}

const solve = async (problem: Regression, options: FitLinearOptions) =>
  measure(await fitLinear(problem.x, problem.y, options), problem);

function basisCheck(name: string, basis: Basis, functions: (x: number[]) => number[], inputs = 1): Check {
  return { name, tolerance: 1e-6, run: (job) => solve(pairedRows(ROWS, inputs, { functions }), { ...job, basis }) };
}

export const CHECKS: readonly Check[] = [
  { name: 'Least squares', tolerance: 1e-4, run: (job) => solve(pairedRows(ROWS, 13), job) },
  { name: 'Correlated columns', tolerance: 1e-5, run: (job) => solve(pairedRows(ROWS, 6, { spread: 2 ** -7 }), job) },
  { name: 'Twelve digits', tolerance: 1e-12, run: (job) => solve(pairedRows(ROWS, 6), job) },
  basisCheck('Polynomial basis', polynomial({ degree: 4 }), ([x]) => [x, x ** 2, x ** 3, x ** 4]),
  basisCheck('Products of inputs', polynomial({ degree: 2 }), ([a, b]) => [a, b, a * a, a * b, b * b], 2),
  basisCheck('Gaussian basis', gaussian({ centers: CENTERS, width: WIDTH }), ([x]) => CENTERS.map(bell(x))),
  basisCheck('Sigmoid basis', sigmoid({ centers: CENTERS, width: WIDTH / 3 }), ([x]) =>
    CENTERS.map((center) => 1 / (1 + Math.exp((center - x) / (WIDTH / 3)))),
  ),
  // Splines of degree 1 are tents, of which the basis leaves out the last.
  basisCheck('Spline basis', bspline({ knots: CENTERS, degree: 1 }), ([x]) =>
    CENTERS.slice(0, -1).map((knot) => Math.max(0, 1 - Math.abs(x - knot) / 0.4)),
  ),
  basisCheck('Fourier basis', fourier({ period: 2, harmonics: 2 }), ([x]) => [...wave(x / 2), ...wave(x)]),
  basisCheck(
    'Random Fourier features',
    { ...randomFourier({ count: 2, width: 1 }), ...WAVES },
    ([a, b]) => WAVES.frequencies.map(([along, across], k) => wave(along * a + across * b + WAVES.phases[k])[1]),
    2,
  ),
  basisCheck(
    'Joined bases',
    join([{ columns: 0, basis: gaussian({ centers: CENTERS, width: WIDTH }) }, { columns: 1 }]),
    ([a, b]) => [...CENTERS.map(bell(a)), b],
    2,
  ),
  {
    name: 'Resident rows',
    tolerance: 1e-4,
    async run(job) {
      const problem = pairedRows(ROWS, 13);
      const x = await upload(problem.x, { backend: job.backend, signal: job.signal });
      try {
        if (job.backend === 'webgpu' && x.location !== 'gpu') throw new Error('The rows stayed on the host.');
        return measure(await fitLinear(x, problem.y, job), problem);
      } finally {
        x.dispose();
      }
    },
  },
  {
    name: 'Prediction',
    tolerance: 1e-4,
    async run(job) {
      const { x, y } = pairedRows(ROWS, 13);
      const model = await fitLinear(x, y, { backend: 'cpu' });
      const reports: Diagnostics[] = [];
      const found = await model.predict(x, { ...job, onDiagnostics: (each) => reports.push(each) });
      const meansOfPairs = Array.from(y, (value, row) => (value + y[(row + ROWS / 2) % ROWS]) / 2);
      return { error: errorOf(found, meansOfPairs), diagnostics: reports[0] };
    },
  },
  {
    name: 'PCA of bytes',
    tolerance: 1e-6,
    async run(job) {
      const { x, variances } = walshBytes(ROWS, 16);
      const { explainedVariance, diagnostics } = await fitPca(x, { ...job, components: 3, solver: 'covariance' });
      const unbiased = variances.map((variance) => (variance * ROWS) / (ROWS - 1));
      return { error: errorOf(explainedVariance, unbiased), diagnostics };
    },
  },
  {
    name: 'PCA gradient',
    tolerance: 1e-4,
    async run(job) {
      const { x, variances, directions } = walshBytes(ROWS, 16);
      const mix = (sizes: number[]) =>
        directions[0].map((_, j) => sizes.reduce((sum, size, k) => sum + size * directions[k][j], 0));
      const { gradient, diagnostics } = await pcaGradient(x, mix([1, 1, 1]), job);
      return { error: errorOf(gradient, mix(variances.map((variance) => 2 * variance))), diagnostics };
    },
  },
];
