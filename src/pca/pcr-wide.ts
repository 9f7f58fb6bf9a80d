// A regression on components with nothing of size columns × columns. The subspace solver gives the components, and each
// pass over the rows then moves the coefficients along them by cov(score, residual)/variance.

import { cpuResidualSums } from '../backend/cpu/products.js';
import type { Design } from '../backend/design.js';
import { F64_DOT_ERROR } from '../backend/rounding.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import { Wide, wideArray, widen } from '../base/wide.js';
import { featureNames } from '../basis/basis.js';
import type { Job } from '../job/job.js';
import type { JobOptions } from '../job/options.js';
import { nonZeroIndices } from '../linalg/cholesky.js';
import { addScaled, dot, largestMagnitude, missingFrom, norm, normOfProducts, rowOf } from '../linalg/dense.js';
import { logWeightOf } from '../moments/log-weight.js';
import { type AnyLinearModel, FittedLinear } from '../regression/model.js';
import { roundingSquare, squareError } from '../regression/residual-sum.js';
import { TOO_TIGHT } from '../regression/to-model.js';
import { targetNamesOf } from '../rows/schema.js';
import { sizeOutside } from './complement.js';
import { type IterativeSolution, solveIteratively } from './iterate.js';
import { MARGIN, type PcrGoal } from './pcr-rotation.js';
import { columnFactors, scaledDeviations } from './spectrum.js';

const SETTINGS = { solver: 'subspace', seed: 0, maxIterations: 1000 } as const;
/** Products in float64 give no smaller residual. */
const LEAST_AIM = 1e-12;

interface TargetFit {
  /** Of the components, and of the unscaled columns. */
  readonly along: Float64Array;
  readonly coefficients: Float64Array;
  /** The fit at the design's shift, less that shift of y. */
  level: number;
  variance: number;
  residualSquare: number;
}

/** One pass, which measures the fits' residuals and takes the components out of them. Returns the sum of the weights. */
async function improve(
  design: Design,
  fits: TargetFit[],
  directions: Float64Array,
  { pairs, columns }: IterativeSolution,
  wide: boolean,
  job: Job,
) {
  const { features, targets, width } = design;
  // Each target's residual, and then the column of ones.
  const vectors = new Float64Array((targets + 1) * width);
  for (const [target, { coefficients, level }] of fits.entries()) {
    addScaled(vectors.subarray(target * width, target * width + features), coefficients, -1);
    vectors[target * width + features + target] = 1;
    vectors[(target + 1) * width - 1] = -level;
  }
  vectors[vectors.length - 1] = 1;
  const { products, squares } = await cpuResidualSums(design, widen(vectors), wide, job);
  const weight = squares[targets];
  for (const [target, fit] of fits.entries()) {
    const sums = rowOf(products, target, width);
    const mean = sums[width - 1] / weight;
    const covariances = columns.meanLo.map((offset, j) => sums[j] / weight - offset * mean);
    fit.residualSquare = squares[target] / weight - mean * mean;
    fit.variance ||= fit.residualSquare;
    fit.level += mean;
    pairs.values.forEach((value, i) => {
      const direction = rowOf(directions, i, features);
      const step = dot(direction, covariances) / value;
      fit.along[i] += step;
      addScaled(fit.coefficients, direction, step);
      fit.level -= step * dot(direction, columns.meanLo);
      fit.residualSquare -= step * value * step;
    });
    fit.residualSquare = Math.max(fit.residualSquare, 0);
  }
  return weight;
}

/** An error e in a component turns it out of their span by e over its relative gap to the first one left out. */
function errorsOf(
  { pairs, columns, rest }: IterativeSolution,
  fit: TargetFit,
  deviations: Float64Array,
  outside: number,
) {
  const next = rest.error < 1 ? Math.min(pairs.next, rest.variance * (1 + rest.error)) : pairs.next;
  const [unit, residual] = [Math.sqrt(fit.variance), Math.sqrt(fit.residualSquare)];
  const largest = largestMagnitude(fit.coefficients.map((w, j) => w * Math.sqrt(columns.variance[j])));
  let [turned, inside, terms, rounding] = [0, 0, 0, 0];
  pairs.values.forEach((value, i) => {
    const [angle, root] = [relative(pairs.error * value, Math.max(value - next, 0)), Math.sqrt(value)];
    const cancellation = normOfProducts(rowOf(pairs.vectors, i, deviations.length), deviations) / root;
    const moved = (angle * (Math.sqrt(next) / root) + F64_DOT_ERROR * cancellation) * residual;
    turned = Math.hypot(turned, angle * fit.along[i]);
    [inside, terms] = [Math.hypot(inside, moved), Math.hypot(terms, moved * cancellation)];
    rounding = Math.hypot(rounding, 4 * EPSILON_64 * fit.along[i] * cancellation * root);
  });
  const leaving = (turned + 4 * EPSILON_64 * norm(fit.along)) * Math.sqrt(next);
  const coefficients = relative(
    terms + turned * Math.min(outside, largestMagnitude(deviations)) + rounding,
    Math.max(largest, unit),
  );
  const square =
    2 * leaving * residual +
    leaving ** 2 +
    inside ** 2 +
    F64_DOT_ERROR * fit.residualSquare +
    (pairs.error + F64_DOT_ERROR) * (pairs.error * unit) ** 2;
  return {
    fit: 2 * Math.max(coefficients, relative(inside + leaving + rounding, unit)) + 4 * EPSILON_64,
    square,
    size: Math.max(unit, largest),
  };
}

/** The model, whose `errorEstimate` may miss the tolerance. Undefined if the components do. */
export async function fitWidePcr(
  design: Design,
  goal: PcrGoal,
  options: JobOptions,
  job: Job,
): Promise<AnyLinearModel | undefined> {
  const { data, basis, features, targets, shift } = design;
  const aim = Math.max(MARGIN * goal.tolerance, LEAST_AIM);
  const solution = await solveIteratively(
    design,
    { ...goal, center: true, whiten: false, tolerance: aim },
    SETTINGS,
    options,
  );
  const { columns, pairs } = solution;
  if (!(pairs.error <= aim)) return undefined;
  const { count, mean, meanLo } = columns;
  const kept = pairs.values.length;
  const factors = columnFactors(columns, goal.scale);
  const directions = pairs.vectors.map((entry, at) => entry * factors[at % features]);

  shift.set(mean);
  const start = () =>
    Array.from({ length: targets }, () => ({
      along: new Float64Array(kept),
      coefficients: new Float64Array(features),
      level: 0,
      variance: 0,
      residualSquare: 0,
    }));
  let fits: TargetFit[] = start();
  const quiet = job.quiet();
  let passes = 2;
  await improve(design, fits, directions, solution, false, quiet);
  // A sample gave the shift of y, and under uneven weights it may lie too far from the mean.
  if (fits.some(({ level, variance }) => level * level > 16 * variance)) {
    for (const [target, { level }] of fits.entries()) shift[features + target] += level;
    [fits, passes] = [start(), 3];
    await improve(design, fits, directions, solution, false, quiet);
  }
  const weight = await improve(design, fits, directions, solution, true, quiet);

  const deviations = scaledDeviations(columns, goal.scale);
  const outside = await job.run(sizeOutside(pairs.vectors, deviations));
  const interpolates = kept + 1 >= count;
  let [error, residualError] = [0, 0];
  const vectors = wideArray(targets * (features + 1));
  const [offset, intercepts] = [new Float64Array(targets), new Float64Array(targets)];
  for (const [target, fit] of fits.entries()) {
    if (interpolates) fit.residualSquare = 0;
    const errors = errorsOf(solution, fit, deviations, outside);
    const level = new Wide(shift[features + target]).add(fit.level);
    error = Math.max(error, errors.fit);
    if (!interpolates)
      residualError = Math.max(
        residualError,
        squareError(fit.residualSquare, errors.square, roundingSquare(level.hi, errors.size)),
      );
    vectors.hi.set(fit.coefficients, target * (features + 1));
    [offset[target], vectors.hi[target * (features + 1) + features]] = [level.hi, level.lo];
    intercepts[target] = level.addDot(widen(mean), 0, vectors, target * (features + 1), features, -1).hi;
  }

  const flat = data.y?.flat ?? false;
  const perTarget = (value: (fit: TargetFit, target: number) => number) =>
    flat ? value(fits[0], 0) : Float64Array.from(fits, value);
  const coefficients = new Float64Array(targets * features);
  for (const [target, fit] of fits.entries()) coefficients.set(fit.coefficients, target * features);
  const [deviation, weightSum] = [columns.variance.map(Math.sqrt), data.weights ? weight / data.weightScale : count];
  const varying = nonZeroIndices(deviation);
  const constant = missingFrom(varying, features);
  const knowsResiduals = residualError <= goal.tolerance;
  const { cols: inputs, schema } = data.x;
  return new FittedLinear({
    intercept: perTarget((_, target) => intercepts[target]),
    coefficients: flat ? coefficients : { data: coefficients, rows: targets, cols: features },
    featureNames: featureNames(basis, features, inputs, schema),
    ...(data.y?.schema && { targetNames: targetNamesOf(data.y.schema) }),
    r2: perTarget(({ residualSquare, variance }) => (variance === 0 ? 1 : Math.max(1 - residualSquare / variance, 0))),
    residualSumOfSquares: knowsResiduals ? perTarget((fit) => fit.residualSquare * weightSum) : null,
    totalSumOfSquares: perTarget((fit) => fit.variance * weightSum),
    count,
    basis,
    alpha: 0,
    components: kept,
    hasIntercept: true,
    diagnostics: {
      ...solution.diagnostics,
      passes: solution.diagnostics.passes + passes,
      errorEstimate: Math.max(error, knowsResiduals ? residualError : 0),
      rank: kept,
      condition: kept ? Math.sqrt(pairs.values[0]) / Math.sqrt(pairs.values[kept - 1]) : 1,
      dependentColumns: constant,
      covers: 'coefficients',
      droppedRows: data.rows - data.zeroWeights - count,
      ...(!knowsResiduals && { unresolved: TOO_TIGHT }),
    },
    predictor: {
      basis,
      inputs,
      ...(schema && { schema }),
      shift: mean,
      vectors,
      offset,
      spread: deviation.map((size) => 2 * size),
      yardstick: Float64Array.from(fits, (fit) => Math.sqrt(fit.variance)),
    },
    inference: {
      triangle: { kept: varying, deviation, upper: new Float64Array(0) },
      inverseError: Number.POSITIVE_INFINITY,
      fromOrigin: { hi: mean, lo: meanLo },
      meanLow: meanLo,
      deviation,
      unidentified: constant,
      weightSum,
      logWeight: await job.run(logWeightOf(data, count)),
    },
  }) as AnyLinearModel;
}
