import type { LinearMap } from '../apply/linear-map.js';
import { GramianError } from '../base/errors.js';
import { floats } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { finish, inTurn } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, wideArray, widen } from '../base/wide.js';
import { featureNames } from '../basis/basis.js';
import { missingFrom } from '../linalg/dense.js';
import { reported, scaleByUnits } from './coordinates.js';
import { errorsOf, type Solved } from './errors.js';
import {
  FittedLinear,
  type Inference,
  type LinearFields,
  type LinearModel,
  type MultiLinearModel,
  TRIANGLE_CONDITION,
} from './model.js';
import type { Solution } from './solution.js';
import { callerCoefficients, outOfRange, penalizedMatrix, type System } from './system.js';

export const TOO_TIGHT =
  'The residuals are too small beside y to resolve their sum of squares. Fit rows that can be read again, or raise the tolerance.';

/** Centring at the means keeps predictions accurate where the intercept would cancel. */
function predictorAndIntercepts({ system, fits }: Solved): { predictor: LinearMap; intercepts: Float64Array } {
  const { moments, fromOrigin, deviation } = system;
  const { basis, inputs, schema, features, targets, mean } = moments;
  const vectors = wideArray(targets * (features + 1));
  const [offset, intercepts] = [floats(targets), floats(targets)];
  const [rise, level] = [new Wide(), new Wide()];
  fits.forEach(({ weights, column, meanCorrection }, target) => {
    rise.set(0).addDot(fromOrigin, 0, weights, 0, features);
    if (system.intercept) level.load(mean, column).add(meanCorrection);
    else level.set(rise.hi, rise.lo);
    offset[target] = level.hi;
    const start = target * (features + 1);
    addScaledWide(vectors, start, weights, 0, features, 1);
    intercepts[target] = system.intercept ? -rise.add(-level.hi, -level.lo).hi || 0 : 0;
    level.set(level.lo);
    for (let j = 0; j < features; j++) level.addProduct(-mean.lo[j], 0, weights.hi[j], weights.lo[j]);
    level.store(vectors, start + features);
  });
  const spread = floats(features);
  for (let j = 0; j < features; j++) spread[j] = 2 * Math.sqrt(moments.covariance.hi[j * (features + targets + 1)]);
  const shift = mean.hi.slice(0, features);
  return {
    predictor: {
      basis,
      inputs,
      ...(schema && { schema }),
      shift,
      vectors,
      offset,
      spread,
      yardstick: deviation.slice(features),
    },
    intercepts,
  };
}

function coefficientsOf({ system, fits }: Solved): Float64Array {
  const { powers, moments, reportedDeviation, deviation } = system;
  const coefficients = floats(fits.length * moments.features);
  fits.forEach(({ weights, column }, target) => {
    const values = callerCoefficients(system, weights).hi;
    const matters = (scaled: number, j: number) => Math.abs(scaled) * reportedDeviation[j] > 1e-14 * deviation[column];
    const underflows =
      powers && reported(powers, weights).hi.some((w, j) => matters(w, j) && Math.abs(values[j]) < 1e-305);
    if (underflows || !values.every(Number.isFinite)) throw outOfRange();
    coefficients.set(values, target * moments.features);
  });
  return coefficients;
}

function callerDeviations({ powers, reportedDeviation, moments }: System): Float64Array {
  const deviation = reportedDeviation.slice(0, moments.features);
  return powers ? finish(scaleByUnits(powers, widen(deviation), 1)).hi : deviation;
}

function* keptRowsOf({ system, factor }: Solved): Steps<WideArray> {
  const { features } = system.moments;
  const { kept } = factor.triangle;
  const [matrix, rows] = [yield* penalizedMatrix(system), wideArray(kept.length * features)];
  yield* inTurn(kept.length, 8 * features, (i) =>
    addScaledWide(rows, i * features, matrix, kept[i] * system.second.size, features, 1),
  );
  return rows;
}

/** The coefficients' error includes that of the inverse, and with no fits it is nothing else. */
function* inverseErrorOf({ solved, coversCoefficients, error }: Solution): Steps<number> {
  if (coversCoefficients) return error;
  const { system, factor } = solved as Solved;
  return (yield* errorsOf({ system, factor, shortened: false, fits: [] }, system.moments.noise)).coefficients;
}

/** A fit that brings its own coefficients or components was not solved with the `ownFactor` of its columns. */
function* inferenceOf(solution: Solution, dependentColumns: number[], ownFactor: boolean): Steps<Inference> {
  const solved = solution.solved as Solved;
  const { system, factor, dependence } = solved;
  const { features, mean, weight, logWeight } = system.moments;
  const needsRows = ownFactor && (solution.condition > TRIANGLE_CONDITION || factor.dependent.length > 0);
  return {
    triangle: factor.triangle,
    ...(needsRows && { keptRows: yield* keptRowsOf(solved) }),
    inverseError: ownFactor ? yield* inverseErrorOf(solution) : Number.POSITIVE_INFINITY,
    fromOrigin: copyWide(system.fromOrigin, 0, features),
    meanLow: mean.lo.slice(0, features),
    deviation: callerDeviations(system),
    unidentified: [...new Set([...dependentColumns, ...(dependence?.involved ?? [])])],
    weightSum: weight.hi[0],
    logWeight,
  };
}

/** `extra` adds fields to the model, or replaces those that the solution gives. */
export function* toModel(solution: Solution, extra?: Partial<LinearFields>): Steps<LinearModel | MultiLinearModel> {
  if (solution.asModel) return yield* solution.asModel(extra);
  const solved = solution.solved as Solved;
  const { system, factor, fits } = solved;
  const { moments, deviation } = system;
  const { features, targets, flatTarget } = moments;
  const { triangle } = factor;
  const weightSum = moments.weight.hi[0];
  const rank = triangle.kept.length;
  const dependentColumns = rank < features ? missingFrom(triangle.kept, features) : [];
  const { predictor, intercepts } = predictorAndIntercepts(solved);
  if (!intercepts.every(Number.isFinite)) throw outOfRange();
  if (!fits.every((fit) => Number.isFinite(deviation[fit.column] ** 2 * weightSum))) {
    throw new GramianError('OUT_OF_RANGE', 'The sum of squares overflows float64. Rescale y or the weights.');
  }
  const coefficients = coefficientsOf(solved);
  const perTarget = (value: (residual: number, total: number) => number) => {
    const values = fits.map((fit) => value(fit.residualSquare, deviation[fit.column] ** 2));
    return flatTarget ? values[0] : Float64Array.from(values);
  };

  return new FittedLinear({
    intercept: flatTarget ? intercepts[0] : intercepts,
    coefficients: flatTarget ? coefficients : { data: coefficients, rows: targets, cols: features },
    featureNames: featureNames(moments.basis, features, moments.inputs, moments.schema),
    ...(moments.targetNames && { targetNames: moments.targetNames }),
    r2: perTarget((residual, total) => (total === 0 ? 1 : Math.max(1 - residual / total, 0))),
    residualSumOfSquares: solution.lacksResidualSum ? null : perTarget((residual) => residual * weightSum),
    totalSumOfSquares: perTarget((_, total) => total * weightSum),
    count: moments.count,
    basis: moments.basis,
    alpha: system.alpha,
    ...(system.scale && { scale: true }),
    hasIntercept: system.intercept,
    diagnostics: Object.assign({}, moments.diagnostics, {
      errorEstimate: solution.error,
      rank,
      condition: solution.condition,
      dependentColumns,
      covers: solution.coversCoefficients ? 'coefficients' : 'fitted values',
      droppedRows: moments.droppedRows,
      ...(solution.lacksResidualSum && { unresolved: TOO_TIGHT }),
    } as const),
    predictor,
    inference: yield* inferenceOf(solution, dependentColumns, !extra?.coefficients && extra?.components === undefined),
    ...extra,
  }) as LinearModel | MultiLinearModel;
}
