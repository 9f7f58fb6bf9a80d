// Minimises  ½·(mean squared residual) + λ₁‖w‖₁ + ½λ₂‖w‖²  from Moments, over w ≥ 0 if asked,
// and proves how near the result is.

import { tabulate } from '../../base/floats.js';
import type { Steps } from '../../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, wideArray } from '../../base/wide.js';
import { nonZeroIndices } from '../../linalg/cholesky.js';
import { largestMagnitude } from '../../linalg/dense.js';
import { RANK_THRESHOLD } from '../../linalg/wide-cholesky.js';
import { COEFFICIENT_CONDITION } from '../rank.js';
import { type System, systemOf } from '../system.js';
import { activeGradient, polish } from './active-set.js';
import type { CallerMoments } from './caller-moments.js';
import { converge, descend, excessOf, type Penalty } from './descent.js';
import { PlainMatrix } from './plain-matrix.js';
import { boundsOf, outrunsFloat64, type Point, sumRounding } from './point.js';
import { PlainFactors, type SubsetFactor, type SubsetFactors, WideFactors } from './subset-factors.js';
import type { PathSolver, SolverGoal } from './walk.js';

/** Up to this many columns, a factorisation at each α costs no more than descent would. */
const NARROW = 32;
/** Above this share of the α before, so few signs change that Newton steps find them sooner than descent. */
const NEAR = 0.7;
/** The last sweep's change of the fitted values, over y's deviation, where descent is left to finish alone. */
const CONVERGED = 1e-12;

export interface ElasticNetPoint extends Point {
  /** Of A, on the columns that are active or within error of it. It holds until the next point is found. */
  readonly factor: SubsetFactor;
}

/** Whether the Moments can tell columns that depend on each other from columns that are only close. */
function resolvesDependence({ second, moments, deviation }: System, columns: readonly number[]): boolean {
  const { products, values } = second.noiseFrom(moments.noise);
  return columns.every((j) => products[j] + values[j] <= RANK_THRESHOLD * deviation[j]);
}

/** How far the fit could move along the directions that a factor dropped. No solution has λ₁‖w‖₁ above half y's variance. */
function droppedReach({ deviation }: System, { dependent }: SubsetFactor, { l1 }: Penalty): number {
  const length = RANK_THRESHOLD * dependent.reduce((sum, j) => sum + deviation[j], 0);
  return (length * deviation[deviation.length - 1] ** 2) / l1;
}

/** Each dependent column's combination of the kept ones, less itself. */
function* tiesOf({ second }: System, factor: SubsetFactor): Steps<WideArray[]> {
  const ties: WideArray[] = [];
  for (const column of factor.dependent) {
    const tie = wideArray(second.size);
    addScaledWide(tie, 0, yield* factor.solve(second.matrix, column * second.size), 0, second.size - 1, 1);
    tie.hi[column] = -1;
    ties.push(tie);
    yield;
  }
  return ties;
}

/**
 * The point with its errors' measures, which must allow for each idle column that those errors could make active.
 * A factor of `everyColumn` with no ridge gives looser measures, which hold at any α.
 */
function* certify(
  system: System,
  factors: SubsetFactors,
  terms: WideArray,
  gradient: WideArray,
  penalty: Penalty,
  hasPowers: boolean,
  everyColumn = false,
): Steps<ElasticNetPoint | undefined> {
  const { deviation } = system;
  const { size } = system.second;
  const excess = (j: number) => excessOf(gradient.hi[j], penalty);
  const signs = tabulate(size - 1, (j) => Math.sign(terms.hi[j] || (excess(j) > 0 ? -gradient.hi[j] : 0)));
  const left = activeGradient(gradient, terms, signs, penalty).hi;
  const residualSquare = Math.max(new Wide().addDot(terms, 0, gradient, 0, size).hi, 0);
  for (const inPlay = everyColumn ? deviation.slice(0, size - 1) : signs.slice(); ; ) {
    const columns = nonZeroIndices(inPlay);
    const factor = yield* factors.exact(columns, everyColumn ? 0 : penalty.l2);
    const tied = factor?.dependent.length !== 0;
    if (!factor || (tied && !resolvesDependence(system, columns))) return undefined;
    const { leeway, gradientNorm } = yield* factor.inverse();
    const root = Math.sqrt(factor.rounding + sumRounding(columns.length, factors.wide));
    const loosest = largestMagnitude(tabulate(size - 1, (j) => leeway[j] * factor.deviation[j]));
    const point: ElasticNetPoint = {
      system,
      terms,
      residualSquare,
      factor,
      leeway,
      gradientNorm,
      rounding: tabulate(size, (j) => root * (factor.deviation[j] || deviation[j])),
      leftover: gradientNorm(left) + (hasPowers && tied ? droppedReach(system, factor, penalty) : 0),
      pull: gradientNorm(gradient.hi),
      ties: tied ? () => tiesOf(system, factor) : undefined,
      coversCoefficients: !tied && loosest <= COEFFICIENT_CONDITION,
    };
    // With a constant y, every coefficient is 0 whatever the errors.
    if (deviation[size - 1] === 0) return point;
    const bounds = boundsOf(point);
    if (!Number.isFinite(bounds.move)) return undefined;
    let grew = false;
    for (let j = 0; j < size - 1; j++) {
      if (inPlay[j] === 0 && deviation[j] > 0 && excess(j) + bounds.gradient(j) >= 0) [inPlay[j], grew] = [1, true];
    }
    if (!grew) return point;
  }
}

/** Each solve starts from the one before. */
export function* elasticNetSolver(
  caller: CallerMoments,
  l1Ratio: number,
  goal: SolverGoal,
): Steps<PathSolver<ElasticNetPoint>> {
  const [{ moments }, { intercept }, hasPowers] = [caller, goal, !!caller.series];
  const system = yield* systemOf(moments, { alpha: 0, intercept });
  const { second } = system;
  const terms = wideArray(second.size);
  terms.hi[second.size - 1] = -1;
  const matrix = yield* PlainMatrix.of(second);
  const [plain, wide] = [new PlainFactors(matrix), new WideFactors(second)];
  let gradient = yield* plain.times(terms);
  function* solveWith(factors: SubsetFactors, penalty: Penalty, isFar = false) {
    if (factors.wide) gradient = yield* factors.times(terms);
    else terms.lo.fill(0);
    if (isFar) yield* descend(matrix, terms.hi, gradient.hi, penalty);
    gradient = yield* polish(system, factors, terms, gradient, penalty);
    return yield* certify(system, factors, copyWide(terms), gradient, penalty, hasPowers);
  }
  // Where columns are nearly independent, descent alone reaches the minimum, and one factor vouches for the whole path.
  const whole = new PlainFactors(matrix);
  let descentSuffices = moments.features > NARROW && moments.count > moments.features;
  let [factoringWork, previous] = [0, Number.POSITIVE_INFINITY];
  function* solveByDescent(penalty: Penalty) {
    terms.lo.fill(0);
    const enough = CONVERGED * system.deviation[moments.features];
    if (!(yield* converge(matrix, terms.hi, gradient.hi, penalty, enough))) return undefined;
    gradient = yield* whole.times(terms);
    const point = yield* certify(system, whole, copyWide(terms), gradient, penalty, hasPowers, true);
    return point?.coversCoefficients ? point : undefined;
  }
  return {
    *at(alpha) {
      const penalty = { l1: alpha * l1Ratio, l2: alpha * (1 - l1Ratio), positive: !!goal.positive };
      if (descentSuffices && factoringWork > moments.features ** 3 / 2) {
        yield solveByDescent(penalty);
        // Another offer is wanted only if that one fell short.
        descentSuffices = false;
      }
      // Only a change of the ridge needs a new factor.
      if (penalty.l2 > 0) factoringWork += nonZeroIndices(terms.hi).length ** 3;
      // In a wide lasso, descent would bring in more columns than there are rows, to be dropped again one by one.
      const isFar = !(alpha > NEAR * previous) && (penalty.l2 > 0 || moments.count > moments.features);
      previous = alpha;
      yield solveWith(plain, penalty, isFar);
      if (outrunsFloat64(moments)) yield solveWith(wide, penalty);
    },
    close: () => matrix.space.release(),
  };
}
