import {
  type Basis,
  bspline,
  fitBayesianLinear,
  fitLinear,
  fitSmooth,
  fourier,
  GramianError,
  gaussian,
  type JobOptions,
  type LinearModel,
  polynomial,
  predictIntervals,
  type Resident,
  sigmoid,
} from 'gramian';
import { type Series, toCloud } from '../data/cloud.ts';
import { type Backend, type Context, timed } from '../work/context.ts';
import { type BASES, type BasisName, basisOptions } from './choices.ts';
import { type PointsKey, residentPoints } from './points.ts';

export interface CurveRequest extends PointsKey {
  readonly basis: keyof typeof BASES;
  readonly m: number;
  readonly alpha: number;
  readonly backend: Backend;
}

/** Root mean squares, for a model of `m` functions. */
export interface Errors {
  readonly m: number;
  readonly training: number;
  readonly validation: number;
}

const CONSTRUCTORS: Record<BasisName, (options: never) => Basis> = { gaussian, polynomial, bspline, sigmoid, fourier };
const GRID = { x: Float64Array.from({ length: 601 }, (_, i) => i / 300 - 1) };

/** Overwrites the predictions, of which there can be millions. */
function residualsOf({ x, y }: Series, predicted: Float64Array): Series & { rms: number } {
  let sum = 0;
  for (let row = 0; row < y.length; row++) {
    predicted[row] = y[row] - predicted[row];
    sum += predicted[row] ** 2;
  }
  return { x, y: predicted, rms: Math.sqrt(sum / y.length) };
}

function fitModel({ basis, m, alpha }: CurveRequest, rows: Resident, job: JobOptions): Promise<LinearModel> {
  if (basis === 'smooth') return fitSmooth(rows, { target: 'y', ...job });
  return fitLinear(rows, { target: 'y', basis: CONSTRUCTORS[basis](basisOptions(basis, m) as never), alpha, ...job });
}

async function solve(request: CurveRequest, label: string, context: Context) {
  const { data, n, noise, seed, backend } = request;
  const points = await residentPoints({ data, n, noise, seed, backend }, context);
  const job = context.job(label, backend);
  const [model, ms] = await timed(() => fitModel(request, points.resident.training, job));
  const heldOut = residualsOf(points.heldOut, await model.predict(points.resident.heldOut, job));
  const training = Math.sqrt((model.residualSumOfSquares as number) / model.count);
  const errors: Errors = { m: model.coefficients.length, training, validation: heldOut.rms };
  return { points, model, ms, heldOut, errors };
}

/**
 * A ridge fit has no classical intervals. It is the posterior mean for noise of variance σ² and a prior of variance
 * σ²/α, and hyperpriors this narrow hold a Bayesian fit at those values. σ² is the one that makes the points
 * likeliest. The residuals alone would put it near 0 just where the fit is worst, when it passes through every point.
 */
function asPosterior(model: LinearModel, rows: Resident, job: JobOptions) {
  const { basis, alpha, count, coefficients, residualSumOfSquares } = model;
  const penalty = alpha * coefficients.reduce((sum, value) => sum + value * value, 0);
  const [variance, shape] = [((residualSumOfSquares as number) + penalty) / (count - 1), 1e6 * count];
  return fitBayesianLinear(rows, {
    target: 'y',
    basis,
    noisePrior: { shape, rate: shape * variance },
    coefficientPrior: { shape, rate: (shape * variance) / alpha },
    initialNoisePrecision: 1 / variance,
    initialPriorPrecision: alpha / variance,
    ...job,
  });
}

/** Half the width of the 95% intervals on the grid, or the reason that there are none. */
async function bandsOf(model: LinearModel, rows: Resident, job: JobOptions) {
  const isSmooth = model.curves !== undefined;
  if (!isSmooth && model.alpha === 0 && model.count <= model.diagnostics.rank + 1)
    return 'the curve passes through every point, so the noise is unknown. Lower M, or raise α.';
  try {
    // A picture needs fewer digits than a fit.
    const tolerance = 1e-3;
    const source = !isSmooth && model.alpha > 0 ? await asPosterior(model, rows, { ...job, tolerance }) : model;
    const { mean, confidence, prediction } = await predictIntervals(source, GRID, { tolerance });
    const half = (upper: Float64Array) => upper.map((end, i) => end - mean[i]);
    return { confidence: half(confidence.upper), prediction: half(prediction.upper) };
  } catch (error) {
    if (!(error instanceof GramianError && error.code === 'ACCURACY')) throw error;
    return 'they cannot be found accurately for these points.';
  }
}

export async function fitCurve(request: CurveRequest, context: Context) {
  const { points, model, ms, heldOut, errors } = await solve(request, 'Fitting', context);
  const { cloud, axis, training, resident } = points;
  const residuals: Series[] = [{ ...heldOut, group: 1 }];
  if (cloud.dots) residuals.unshift(residualsOf(training, await model.predict(training)));
  const reach = 4 * errors.validation || 1;
  return {
    cloud,
    axis,
    curve: { x: GRID.x, y: await model.predict(GRID) },
    bands: await bandsOf(model, resident.training, context.job('Finding the intervals', request.backend)),
    residuals: toCloud(residuals, { x: cloud.x, y: cloud.dots ? undefined : [-reach, reach] }),
    errors,
    fitted: model.count,
    effectiveParameters: model.effectiveParameters,
    r2: model.r2,
    diagnostics: model.diagnostics,
    ms,
  };
}

export type CurveFit = Awaited<ReturnType<typeof fitCurve>>;

/** One point of the error curves, or null if the library declines that fit as too ill-conditioned. */
export async function curveErrors(request: CurveRequest, context: Context): Promise<Errors | null> {
  try {
    return (await solve(request, `Validating M = ${request.m}`, context)).errors;
  } catch (error) {
    if (error instanceof GramianError && error.code === 'ACCURACY') return null;
    throw error;
  }
}
