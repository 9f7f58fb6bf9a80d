// One Newton step is one least-squares problem, on rows that the backend reweighs as it reads them. The precision loop
// solves it, so ranks, bases, categories, streams and the choice of arithmetic are as in any linear fit.

import type { Noise } from '../backend/backend.js';
import type { Design } from '../backend/design.js';
import { type Loss, withLink } from '../backend/link.js';
import { GramianError } from '../base/errors.js';
import { relative } from '../base/numbers.js';
import { mapSteps, ready, type Steps } from '../base/steps.js';
import { addScaledWide, Wide, widen } from '../base/wide.js';
import type { Basis } from '../basis/basis.js';
import { Job } from '../job/job.js';
import { sumOfProducts } from '../linalg/dense.js';
import { checkWidth, type Moments, restoreTargets } from '../moments/moments.js';
import { solveToTolerance } from '../precision/loop.js';
import type { Attempt } from '../precision/problem.js';
import type { Pass, RowSource } from '../precision/source.js';
import { type Errors, errorsOf, type Solved } from '../regression/errors.js';
import { oneTarget } from '../regression/penalty/one-target.js';
import { type Goal, type Solution, solveLeastSquares } from '../regression/solution.js';
import { systemOf } from '../regression/system.js';
import type { Route } from '../routing/route.js';
import { isStream } from '../rows/table.js';
import type { Estimate } from './estimate.js';

const WITH_PILOT = { rowsToRepayPilot: 0, magnification: 200 };
const PILOTLESS = { ...WITH_PILOT, rowsToRepayPilot: Number.POSITIVE_INFINITY };

/** What a step is asked for. */
export interface Request {
  readonly from: Estimate;
  readonly loss: Loss;
  readonly alpha: number;
  /** The largest error that its solution may have, against the larger of `unit` and the deviation of η. */
  readonly aim: number;
  /** The size of a residual in η. The default is 1. */
  readonly unit?: number;
  /** A step from a greater loss than this is not worth solving for. */
  readonly ceiling?: number;
  /** What a loss's error is measured against, if it is to meet the aim too. */
  sizeOfLoss?(loss: number): number;
}

/** What is kept of a solution that was found. */
export type Found = Pick<Solution, 'moments' | 'error' | 'errorUnder' | 'condition' | 'coversCoefficients'> & {
  readonly solved: Solved;
};

/** Its `moments` are of the link's own targets. */
export interface Step extends Pick<Attempt, 'moments' | 'error' | 'errorUnder'> {
  readonly from: Estimate;
  /** Of all the rows, at `from`. */
  readonly loss: number;
  readonly lossError: number;
  /** Its first target is η plus the link's first, and so has the coefficients that the step leads to. */
  readonly solution?: Found;
  /** The deviation of η, or `unit` if that is more. */
  readonly yardstick: number;
}

/** The Moments of the functions and the first target, which has η added back. */
function* workingMoments(summed: Moments, { center, level, weights: anchor }: Estimate) {
  const { features } = summed;
  const first = yield* oneTarget(summed, 0);
  const noiseFrom = (noise: Noise): Noise => {
    const { products, values } = first.noiseFrom(noise);
    // An error in a basis function is one in η too.
    if (summed.basis.kind !== 'identity') values[features] += sumOfProducts(anchor, values);
    return { products, values, anchor };
  };
  const moments: Moments = { ...first.moments, flatTarget: true, noise: noiseFrom(summed.noise) };
  const { mean } = moments;
  addScaledWide(mean, 0, widen(center), 0, features, -1);
  yield* restoreTargets(moments, anchor);
  addScaledWide(mean, 0, widen(center), 0, features, 1);
  new Wide().load(mean, features).add(level).store(mean, features);
  return { moments, noiseFrom };
}

function* solveStep(summed: Moments, request: Request, goal: Goal): Steps<Step> {
  const { tolerance } = goal;
  const { from, aim, unit = 1, ceiling = Number.POSITIVE_INFINITY, sizeOfLoss } = request;
  const { features, targets, mean, weight } = summed;
  const loss = mean.hi[features + 1] * weight.hi[0];
  const errorOfLoss = ({ products, values }: Noise) =>
    (products[features + 1] * products[features + targets] + values[features + 1]) * weight.hi[0];
  const unsolved = (error: number): Step => {
    const lossError = errorOfLoss(summed.noise);
    return { moments: summed, from, loss, lossError, yardstick: unit, error, errorUnder: () => ready(error) };
  };
  if (loss > ceiling) return unsolved(0);
  const { moments, noiseFrom } = yield* workingMoments(summed, from);
  const solution = yield* solveLeastSquares(moments, goal);
  const { solved, coversCoefficients } = solution;
  if (!solved) return unsolved(Number.POSITIVE_INFINITY);

  // Least squares measures its errors against the deviation of its target, which large pulls inflate.
  const deviation = solved.system.deviation[features];
  const yardstick = Math.max(unit, Math.sqrt(Math.max(deviation ** 2 - solved.fits[0].residualSquare, 0)));
  const own = yield* errorsOf(solved, moments.noise);
  // The precision loop knows only the tolerance, so errors are scaled to stand to it as they do to the aim.
  const errorOf = ({ resolved, fit, coefficients }: Errors, noise: Noise) => {
    if (!resolved || !own.resolved) return Number.POSITIVE_INFINITY;
    const ofFit = Math.max(fit * Math.max(deviation / yardstick, 1), coversCoefficients ? coefficients : 0);
    return (Math.max(ofFit, sizeOfLoss ? relative(errorOfLoss(noise), sizeOfLoss(loss)) : 0) * tolerance) / aim;
  };
  return {
    ...unsolved(errorOf(own, summed.noise)),
    solution: { ...solution, solved },
    yardstick,
    errorUnder: (noise) =>
      mapSteps(errorsOf(solved, noiseFrom(noise), { forecastFrom: own }), (errors) => errorOf(errors, noise)),
  };
}

export function tooIllConditioned(caller: string): GramianError {
  const remedy = 'Raise the tolerance, use fewer basis functions, or add a ridge with alpha';
  return new GramianError(
    'ACCURACY',
    `${caller} cannot meet the tolerance: the design is too ill-conditioned. ${remedy}.`,
  );
}

/** An iterated fit refuses a stream that it could read only once before it has read any. */
export function checkRereadable(caller: string, rows: unknown): void {
  if (!isStream(rows) || typeof rows === 'function') return;
  const remedy = 'Pass a function that opens the stream anew each time';
  throw new GramianError(
    'STREAM',
    `${caller} reads its rows many times, and this stream can be read only once. ${remedy}.`,
  );
}

/** The source with each of its designs changed. */
export function mappedSource(rows: RowSource, change: (design: Design) => Design): RowSource {
  const { reopen } = rows;
  return {
    ...rows,
    design: change(rows.design),
    read: (pass) =>
      rows.read({ basis: pass.basis, add: (chunk) => pass.add({ ...chunk, design: change(chunk.design) }) }),
    reopen: reopen && (async (basis) => change(await reopen(basis))),
  };
}

/** Rows that are read many times. A stream must have been read once, so that all its chunks have all its levels. */
export class Reweighting {
  /** Once it is placed on all the rows. Coefficients mean nothing on any other. */
  basis?: Basis;
  /** With `scale`: the functions' deviations under the rows' own weights, which stay as the steps reweigh them. */
  scales?: Float64Array;

  constructor(
    private readonly rows: RowSource,
    readonly intercept: boolean,
    readonly route: Route,
    readonly job: Job,
  ) {}

  /** The rows, ready for their next reading. */
  async open(): Promise<RowSource> {
    const { rows, basis } = this;
    const design = (await rows.reopen?.(basis)) ?? rows.design;
    checkWidth(design.width - 1);
    return {
      ...rows,
      design,
      read: (pass: Pass) => rows.read({ basis: basis ?? pass.basis, add: pass.add.bind(pass) }),
    };
  }

  async findScales(): Promise<void> {
    const { intercept, route, job } = this;
    const solve = (moments: Moments) => ready({ moments, error: 0, errorUnder: () => ready(0) });
    const { moments } = await solveToTolerance(await this.open(), { ...PILOTLESS, solve }, route, job);
    this.basis = moments.basis;
    this.scales = (await job.run(systemOf(moments, { alpha: 0, intercept, scale: true }))).scales;
  }

  private goalOf(alpha: number): Goal {
    const { intercept, scales, job } = this;
    return { alpha, intercept, scale: !!scales, scales, tolerance: job.tolerance };
  }

  /** The plain fit of y, to a few digits. */
  async leastSquares(alpha: number): Promise<Found> {
    const { route, job } = this;
    const rough = new Job({ tolerance: 1e-3, signal: job.signal, threads: job.threads });
    const solve = (moments: Moments, small: boolean) => solveLeastSquares(moments, this.goalOf(alpha), small);
    const solution = await solveToTolerance(await this.open(), { ...WITH_PILOT, solve }, route, rough);
    const { solved, error, moments } = solution;
    if (!solved || !(error < 1)) throw tooIllConditioned('The fit');
    this.basis = moments.basis;
    return { ...solution, solved };
  }

  /** The step's `error` is in the request's own terms, and may still miss its aim. */
  async step(request: Request): Promise<Step> {
    const { route, job } = this;
    const { from, loss, alpha, aim, unit } = request;
    const link = { ...loss, center: from.center, level: from.level };
    const rows = mappedSource(await this.open(), (design) => withLink(design, from.weights, link, unit));
    const solve = (moments: Moments) => solveStep(moments, request, this.goalOf(alpha));
    const step = await solveToTolerance(rows, { ...WITH_PILOT, solve }, route, job);
    this.basis = step.moments.basis;
    return { ...step, error: (step.error * aim) / job.tolerance };
  }
}
