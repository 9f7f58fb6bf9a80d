/** Fits with a basis. Each library has its own form of the functions, so fitted values are compared. */
import {
  type Basis,
  bspline,
  custom,
  fitLinear,
  fourier,
  gaussian,
  join,
  type LinearModel,
  polynomial,
  product,
  sigmoid,
} from 'gramian';
import { curves } from '../data.ts';
import { firstRows, withKinds } from '../forms.ts';
import { type Data, type Job, job, python, type Shape } from '../job.ts';

const UNIT: [number, number] = [0, 1];
const firstFitted = (model: LinearModel, { x }: Data) => model.predict(firstRows(x, 200));

/** `design` is the Python for the functions' values. */
function fitOf(id: string, title: string, shape: Shape, basis: Basis, design: string): Job {
  return job({
    id,
    title,
    data: curves,
    shape,
    call: ({ x, y }) => fitLinear(x, y, { basis }),
    answer: firstFitted,
    peers: [python('scikit-learn Ridge', `first_fitted(${design}, y)`)],
  });
}

const splines = (count: number) => bspline({ count, domain: UNIT });
const centers = Array.from({ length: 16 }, (_, i) => i / 15);

export const bases: Job[] = [
  fitOf('cubic', 'A cubic of 8 inputs', [100_000, 8], polynomial({ degree: 3 }), 'powers(x, 3)'),
  fitOf('spline', '32 splines', [500_000, 1], splines(32), 'splines(x, 32)'),
  fitOf('splines', '10 splines of each input', [500_000, 3], splines(10), 'splines(x, 10)'),
  fitOf(
    'sigmoids',
    '16 sigmoids',
    [500_000, 1],
    sigmoid({ centers, width: 0.04 }),
    'expit((x - np.linspace(0, 1, 16)) / 0.04)',
  ),
  fitOf(
    'gaussians',
    '16 Gaussians',
    [500_000, 1],
    gaussian({ centers, width: 0.06 }),
    'np.exp(-0.5 * ((x - np.linspace(0, 1, 16)) / 0.06) ** 2)',
  ),
  fitOf('fourier', '8 harmonics', [500_000, 1], fourier({ period: 1, harmonics: 8 }), 'harmonics(x, 8)'),
  fitOf(
    'join',
    'A join of trend and season',
    [500_000, 2],
    join([
      { columns: 0, basis: polynomial({ degree: 2 }) },
      { columns: 1, basis: fourier({ period: 1, harmonics: 3 }) },
    ]),
    'np.hstack([powers(x[:, :1], 2), harmonics(x[:, 1:], 3)])',
  ),
  fitOf(
    'custom',
    'A custom basis',
    [500_000, 1],
    custom({ name: 'own', outputs: 2, evaluate: (x) => [Math.sqrt(x[0]), Math.atan(x[0])] }),
    'np.hstack([np.sqrt(x), np.arctan(x)])',
  ),
  job({
    id: 'product',
    title: '8 splines for each of 5 levels',
    data: curves,
    shape: [200_000, 1],
    prepare: withKinds,
    call: (_, table) =>
      fitLinear(table, { target: 'y', basis: product([{ columns: 'x0', basis: splines(8) }, { columns: 'kind' }]) }),
    answer: async (model, data) => (await model.predict(withKinds(data))).subarray(0, 200),
    peers: [python('scikit-learn Ridge', 'first_fitted(crossed(splines(x, 8), codes == np.arange(1, 5)), y)')],
  }),
  job({
    id: 'predict-splines',
    title: 'predict with 32 splines',
    data: curves,
    shape: [500_000, 1],
    prepare: ({ x, y }) => fitLinear(x, y, { basis: splines(32) }),
    call: ({ x }, model) => model.predict(x),
    peers: [python('SciPy BSpline', 'curve(x[:, 0])', 'curve = spline_curve(x[:, 0], y, 32)')],
  }),
];
