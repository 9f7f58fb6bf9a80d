import { fitPca, type Matrix, pcaGradient } from 'gramian';
import { type Series, toCloud } from '../data/cloud.ts';
import { type Context, keepLast, timed } from '../work/context.ts';
import { type RowsKey, residentRows } from './rows.ts';

export interface PcaRequest extends RowsKey {
  readonly scale: boolean;
}

/** w after some steps, in the plane of the first two components. */
export interface AscentStep {
  readonly step: number;
  readonly along: [first: number, second: number];
  readonly variance: number;
}

export const MOST_COMPONENTS = 8;
const MOST_STEPS = 100;
/** The step size, times the gap between the first two variances. It is small so that the turn can be watched. */
const RATE = 0.12;

export const rowOf = ({ data, cols }: Matrix<Float64Array>, row: number) => data.slice(row * cols, (row + 1) * cols);
const dot = (a: Float64Array, b: Float64Array) => a.reduce((sum, value, j) => sum + value * b[j], 0);

export function firstTwo({ data, rows, cols }: Matrix<Float64Array>): Series {
  const [x, y] = [0, 1].map((k) => new Float64Array(rows).map((_, row) => data[row * cols + k]));
  return { x, y };
}

const fitted = keepLast(async ({ data, n, backend, scale }: PcaRequest, context) => {
  const rows = await residentRows({ data, n, backend }, context);
  const options = { components: Math.min(rows.x.cols, MOST_COMPONENTS), scale, ...context.job('Fitting', backend) };
  const [pca, ms] = await timed(() => fitPca(rows.x, options));
  return { rows, pca, ms };
});

export async function analyse(request: PcaRequest, context: Context) {
  const { rows, pca, ms } = await fitted(request, context);
  // A picture needs fewer digits than a fit.
  const scores = await pca.transform(rows.x, { ...context.job('Projecting', request.backend), tolerance: 1e-4 });
  const groups = new Uint8Array(scores.rows).map((_, row) => rows.groupOf(row));
  const { explainedVariance, explainedVarianceRatio, diagnostics } = pca;
  return {
    cloud: toCloud([{ ...firstTwo(scores), groups }]),
    groups: rows.groups,
    columns: rows.columns,
    loadings: [0, 1].map((k) => rowOf(pca.loadings, k)),
    ...{ explainedVariance, explainedVarianceRatio, diagnostics, ms },
  };
}

export type Analysis = Awaited<ReturnType<typeof analyse>>;

/** Climbs ‖Xw‖² on the unit sphere, from a w that is `angle` degrees from the first component toward the second. */
export async function ascend({ angle, ...request }: PcaRequest & { angle: number }, context: Context) {
  const { rows, pca } = await fitted(request, context);
  const [first, second] = [0, 1].map((k) => rowOf(pca.components, k));
  // Scaling the columns is the same as dividing w, and then its gradient, by their deviations.
  const scaled = (vector: Float64Array) => vector.map((value, j) => value / (pca.scale?.[j] ?? 1));
  const radians = (angle * Math.PI) / 180;
  const stepSize = RATE / (pca.explainedVariance[0] - pca.explainedVariance[1]);
  const job = { backend: request.backend, signal: context.signal, tolerance: 1e-4 };

  const steps: AscentStep[] = [];
  let w = first.map((value, j) => Math.cos(radians) * value + Math.sin(radians) * second[j]);
  for (let step = 0; step <= MOST_STEPS; step++) {
    await context.pause('Ascending the gradient');
    const { variance, gradient } = await pcaGradient(rows.x, scaled(w), job);
    // pcaGradient divides by n, and the components' variances by n − 1.
    steps.push({ step, along: [dot(w, first), dot(w, second)], variance: (variance * pca.count) / (pca.count - 1) });
    if (Math.abs(dot(w, second)) < 5e-4) break;
    const moved = scaled(gradient).map((slope, j) => w[j] + stepSize * slope);
    w = moved.map((value) => value / Math.hypot(...moved));
  }
  return steps;
}
