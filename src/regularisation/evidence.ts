// Evidence maximisation (Bishop, section 3.5.2), with β for the noise's precision and λ for the prior's.
// Given the ridge α = λ/β, the best β has a closed form, so the score is a function of one number. It can have a
// maximum for each scale among the columns. A scan of all α finds the highest, and the updates
// λ = (γ + 2λ₁)/(‖w‖² + 2λ₂) and β = (N − γ + 2β₁)/(RSS + 2β₂) have their fixed point at its top.

import { clamp, EPSILON_64, relative } from '../base/numbers.js';
import { ready, type Steps } from '../base/steps.js';
import { norm } from '../linalg/dense.js';
import {
  type Accuracy,
  accuracyFrom,
  boundsOf,
  freedomError,
  type RidgePoint,
  UNRESOLVED,
} from '../regression/penalty/point.js';
import { type Aim, bestAt, type Measured, type Solvers } from '../regression/penalty/walk.js';
import { spaced } from './alphas.js';

const MOST_STEPS = 200;
/** The scan's step in log α. */
const STRIDE = Math.LN10 / 2;
/** The α that it solves together. */
const SCAN_STEPS = 24;
/** The error that its scores may have. */
const SCAN_ERROR = 0.1;
const MOST_PEAKS = 3;
const LOG_RANGE = 660;

/** A gamma distribution over a precision. */
export interface Hyperprior {
  shape: number;
  rate: number;
}

export interface EvidenceGoal extends Aim {
  readonly noisePrior: Hyperprior;
  readonly coefficientPrior: Hyperprior;
  /** N, the rows that tell of the noise. */
  readonly rows: number;
  /** No α leaves a smaller residual sum of squares. */
  readonly leastResidual: number;
  /** An α that flattens every coefficient. */
  readonly greatest: number;
  /** One more α to climb from. */
  readonly start?: number;
}

/** The fit at one α, with the score of the best precisions in that ratio. */
interface Profile {
  readonly alpha: number;
  /** RSS + α‖w‖². */
  readonly misfit: number;
  readonly logDeterminant: number;
  /** Less a constant. */
  readonly score: number;
}

/** The precisions that the updates give at one α. */
export interface Update extends Profile {
  readonly gamma: number;
  readonly noisePrecision: number;
  readonly priorPrecision: number;
  /** How far they move log α. */
  readonly move: number;
}

/** `unexplained` is the misfit with the hyperpriors' rates. */
function scoreOf(goal: EvidenceGoal, alpha: number, unexplained: number, logDeterminant: number): number {
  const { rows, noisePrior, coefficientPrior } = goal;
  const power = rows / 2 + noisePrior.shape + coefficientPrior.shape;
  return coefficientPrior.shape * Math.log(alpha) - power * Math.log(unexplained) - logDeterminant / 2;
}

function profileOf(goal: EvidenceGoal, point: RidgePoint, alpha: number): Measured<Profile> {
  const { weight, features } = point.system.moments;
  const penaltyRoot = Math.sqrt(alpha) * norm(point.terms.hi.subarray(0, features));
  const misfit = weight.hi[0] * point.residualSquare + penaltyRoot ** 2;
  const unexplained = misfit + 2 * (goal.noisePrior.rate + alpha * goal.coefficientPrior.rate);
  const { value: logDeterminant, error } = point.logDeterminant;
  const accuracy = accuracyFrom((forecast) => {
    const { square, move, inverse } = boundsOf(point, forecast);
    const ofMisfit = relative(weight.hi[0] * (square + move * (2 * point.pull + move)), unexplained);
    const ofScore = (goal.rows * ofMisfit + features * inverse + (forecast ? 0 : error)) / 2;
    return relative(ofScore * goal.tolerance, SCAN_ERROR);
  });
  return {
    value: { alpha, misfit, logDeterminant, score: scoreOf(goal, alpha, unexplained, logDeterminant) },
    accuracy,
  };
}

function* updateAt(goal: EvidenceGoal, point: RidgePoint, alpha: number): Steps<Measured<Update>> {
  const { noisePrior, coefficientPrior } = goal;
  const { moments, intercept } = point.system;
  const total = moments.weight.hi[0];
  const freedom = yield* point.freedom();
  const coefficients = point.terms.hi.slice().fill(0, moments.features);
  const used = Math.max(freedom.used, 0) + 2 * coefficientPrior.shape;
  const left = Math.max(freedom.left + (goal.rows - moments.count + Number(intercept)), 0) + 2 * noisePrior.shape;
  const squares = norm(coefficients) ** 2 + 2 * coefficientPrior.rate;
  const residuals = total * point.residualSquare + 2 * noisePrior.rate;
  const [priorPrecision, noisePrecision] = [used / squares, left / residuals];
  const response = point.gradientNorm(coefficients);
  const profile = profileOf(goal, point, alpha);
  const accuracy = accuracyFrom((forecast) => {
    const { square, move } = boundsOf(point, forecast);
    const ofFreedom = relative(freedomError(point, freedom, forecast), Math.min(used, left));
    const ofSums = relative(2 * move * response, squares) + relative(total * square, residuals);
    return Number.isFinite(profile.accuracy.error) ? ofFreedom + ofSums + 8 * EPSILON_64 : profile.accuracy.error;
  });
  const move = Math.log(priorPrecision) - Math.log(noisePrecision) - Math.log(alpha);
  return {
    value: { ...profile.value, gamma: Math.max(freedom.used, 0), noisePrecision, priorPrecision, move },
    accuracy,
  };
}

/** Downward, the determinant only grows and the misfit has a floor. So the scan ends where even that would lose. */
function* scan(solvers: Solvers<RidgePoint>, goal: EvidenceGoal): Steps<Profile[] | Accuracy> {
  const profiles: Profile[] = [];
  const aim = { ...goal, enough: goal.tolerance };
  const floor = goal.leastResidual + 2 * goal.noisePrior.rate;
  let [top, best] = [goal.greatest, Number.NEGATIVE_INFINITY];
  for (; top > Math.exp(SCAN_STEPS * STRIDE - LOG_RANGE); top *= Math.exp(-SCAN_STEPS * STRIDE)) {
    const alphas = spaced(top, top * Math.exp((1 - SCAN_STEPS) * STRIDE), SCAN_STEPS);
    const solver = yield* solvers(alphas);
    for (const alpha of alphas) {
      const found = yield* bestAt(solver, alpha, aim, (point) => ready(profileOf(goal, point, alpha)));
      if (!found || found.accuracy.error > goal.tolerance) return found?.accuracy ?? UNRESOLVED;
      const { score, logDeterminant } = found.value;
      profiles.push(found.value);
      best = Math.max(best, score);
      if (scoreOf(goal, alpha, floor, logDeterminant) < best + SCAN_ERROR) return profiles;
    }
  }
  return UNRESOLVED;
}

/** The α of the scan's local maxima that could be the highest, once their tops between its steps are found. */
function peaksOf(profiles: readonly Profile[]): number[] {
  const neighbours = (at: number) => [profiles[at - 1], profiles[at + 1]].map((profile) => profile?.score ?? -Infinity);
  const best = Math.max(...profiles.map(({ score }) => score));
  return profiles
    .filter(({ score }, at) => score >= Math.max(...neighbours(at)) && 2 * score - Math.min(...neighbours(at)) >= best)
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_PEAKS)
    .map(({ alpha }) => alpha);
}

/** The fixed point uphill of a start, by secant steps that keep to a bracket once there is one. */
function* climb(solvers: Solvers<RidgePoint>, goal: EvidenceGoal, start: number): Steps<Measured<Update> | undefined> {
  const aim = { ...goal, tolerance: goal.enough / 100, enough: goal.enough / 100 };
  const closeness = Math.max(goal.enough / 1e4, 1e-13);
  function* evaluate(logAlpha: number) {
    const alpha = Math.exp(logAlpha);
    return yield* bestAt(yield* solvers(Float64Array.of(alpha)), alpha, aim, (point) => updateAt(goal, point, alpha));
  }
  let [low, high] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  let [at, slope] = [clamp(Math.log(start), -LOG_RANGE, LOG_RANGE), -1];
  let found = yield* evaluate(at);
  for (let count = 0; found && count < MOST_STEPS; count++) {
    const { move } = found.value;
    if (move > 0) low = at;
    else high = at;
    const distance = slope < 0 ? Math.abs(move / slope) : Number.POSITIVE_INFINITY;
    const isNear = distance <= closeness || Math.abs(move) <= Math.min(found.accuracy.error, goal.enough) / 100;
    if (move === 0 || (count > 0 && isNear) || high - low <= closeness) break;
    let next = at + Math.sign(move) * Math.min(distance, STRIDE);
    if (Number.isFinite(high - low) && (!(next > low && next < high) || count % 8 === 7)) next = (low + high) / 2;
    if (next === at || !(Math.abs(next) < LOG_RANGE)) break;
    found = yield* evaluate(next);
    // Over a shorter run than this, the slope would be rounding.
    if (found && Math.abs(next - at) > 100 * closeness) slope = (found.value.move - move) / (next - at);
    at = next;
  }
  if (!found) return undefined;
  const { value, accuracy } = found;
  // Where the evidence is flat, a small error in the updates moves their fixed point far.
  const magnified = (error: number) => relative((error + Math.abs(value.move)) * Math.max(1, 1 / Math.abs(slope)), 1);
  return {
    value,
    accuracy: {
      error: magnified(accuracy.error),
      *errorUnder(noise) {
        return magnified(yield* accuracy.errorUnder(noise));
      },
    },
  };
}

/** The precisions with the highest score. There are none if these Moments cannot tell. */
export function* maximizeEvidence(
  solvers: Solvers<RidgePoint>,
  goal: EvidenceGoal,
): Steps<{ value?: Update; accuracy: Accuracy }> {
  const profiles = yield* scan(solvers, goal);
  if (!Array.isArray(profiles)) return { accuracy: profiles };
  let best: Measured<Update> | undefined;
  for (const start of [...peaksOf(profiles), ...(goal.start ? [goal.start] : [])]) {
    const found = yield* climb(solvers, goal, start);
    if (found && !(best && best.value.score >= found.value.score)) best = found;
  }
  return best ?? { accuracy: UNRESOLVED };
}
