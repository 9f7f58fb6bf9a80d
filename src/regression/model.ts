import type { Diagnostics } from '../backend/diagnostics.js';
import { type ApplyOptions, applyMap, type LinearMap } from '../backend/linear-map.js';
import { type Basis, featureNames } from '../basis/basis.js';
import { GramianError } from '../errors.js';
import { detached, floats } from '../floats.js';
import type { Matrix, MatrixInput, TableInput } from '../input/matrix.js';
import { missingFrom } from '../linalg/dense.js';
import type { Triangle } from '../linalg/triangle.js';
import { addScaledWide, copyWide, Wide, type WideArray, wideArray, widen } from '../wide/wide.js';
import { reported, scaleByUnits } from './coordinates.js';
import { errorsOf, type Solved } from './errors.js';
import type { Solution } from './solution.js';
import { callerCoefficients, outOfRange, penalizedMatrix, type System } from './system.js';

export interface LinearDiagnostics extends Diagnostics {
  /** Independent basis functions, not counting the intercept. */
  rank: number;
  /** An estimate of the condition number of the centred, scaled design, on its independent columns. */
  condition: number;
  /** Basis functions, counted from 0, that are constant or depend on the others. */
  dependentColumns: number[];
  /** With `'fitted values'`, the problem is too ill-conditioned for the tolerance to hold for the coefficients. */
  covers: 'coefficients' | 'fitted values';
  /** Rows that `missing: 'drop'` left out. */
  droppedRows: number;
}

/** What standard errors, leverage and intervals need beyond the model's results. */
export interface Inference {
  /** The factor of the fitted columns' mean products, with any ridge added. */
  readonly triangle: Triangle;
  /** That matrix's row for each kept column, where the triangle has too few digits or leaves out a dependence. */
  readonly keptRows?: WideArray;
  /** The relative error of that matrix's inverse. It is infinite if the fit came by another way, as a lasso does. */
  readonly inverseError: number;
  /** The mean of each fitted column, less its value where the caller's basis functions are 0. */
  readonly fromOrigin: WideArray;
  /** What rounding those means to the predictor's shift left out. */
  readonly meanLow: Float64Array;
  /** The deviation of each of the caller's basis functions, or with no intercept its root mean square. */
  readonly deviation: Float64Array;
  /** Basis functions whose coefficients the data do not determine. */
  readonly unidentified: readonly number[];
  readonly weightSum: number;
  /** The sum of the weights' logarithms. */
  readonly logWeight: number;
}

/** What a Bayesian fit knows beyond the posterior mean, which is the model's coefficients. */
export interface Posterior {
  /** Of the coefficients. */
  readonly covariance: Matrix<Float64Array>;
  /** One over the noise's variance: scikit-learn's `alpha_`, and Bishop's β. */
  readonly noisePrecision: number;
  /** One over the prior variance of each coefficient: scikit-learn's `lambda_`, and Bishop's α. */
  readonly priorPrecision: number;
  /** γ, the number of coefficients that the data determine better than the prior does. */
  readonly effectiveParameters: number;
  /** The logarithm of the marginal likelihood. */
  readonly logEvidence: number;
  /** The log evidence plus the hyperpriors' terms, which the two precisions maximise. */
  readonly score: number;
}

/** Past this condition number, a float64 triangle leaves standard errors fewer than ten digits. */
export const TRIANGLE_CONDITION = 1e6;

/** A fitted linear model. It is plain data and holds no GPU resource. */
export class FittedLinear<PerTarget, Values> {
  declare readonly intercept: PerTarget;
  /** One a basis function. With several targets, one row of them a target. */
  declare readonly coefficients: Values;
  /** One a basis function. */
  declare readonly featureNames: readonly string[];
  /** Present if the targets were named. */
  declare readonly targetNames?: readonly string[];
  /** Uncentred if the model has no intercept. */
  declare readonly r2: PerTarget;
  declare readonly residualSumOfSquares: PerTarget;
  declare readonly totalSumOfSquares: PerTarget;
  /** Rows with a positive weight. */
  declare readonly count: number;
  declare readonly basis: Basis;
  /** The strength of the penalty. Above 0 the model is penalised, whatever its `l1Ratio`. */
  declare readonly alpha: number;
  /** Present for an elastic net: the share of its penalty that is on ‖w‖₁. */
  declare readonly l1Ratio?: number;
  /** Present for principal-component regression: how many components it used. */
  declare readonly components?: number;
  declare readonly hasIntercept: boolean;
  declare readonly diagnostics: LinearDiagnostics;
  /** The form that `predict` evaluates, which keeps more digits than the coefficients can. */
  declare readonly predictor: LinearMap;
  declare readonly inference: Inference;
  /** Present for a Bayesian fit. */
  declare readonly posterior?: Posterior;

  constructor(fields: Omit<FittedLinear<PerTarget, Values>, 'predict'>) {
    Object.assign(this, detached(fields));
  }

  /** The model's value at each row of x. With several targets, one row of values a row of x. */
  async predict(x: MatrixInput | TableInput, options: ApplyOptions = {}): Promise<Values> {
    const values = await applyMap('predict', this.predictor, x, options);
    return (typeof this.intercept === 'number' ? values.data : values) as Values;
  }
}

/** A model's data, with one target or several. */
export type LinearFields = Omit<FittedLinear<number | Float64Array, Float64Array | Matrix<Float64Array>>, 'predict'>;

/** A model with one target or several. */
export type AnyLinearModel = LinearModel | MultiLinearModel;
/** The model of a flat y. */
export type LinearModel = FittedLinear<number, Float64Array>;
/** The model of a y with columns. */
export type MultiLinearModel = FittedLinear<Float64Array, Matrix<Float64Array>>;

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
  return powers ? scaleByUnits(powers, widen(deviation), 1).hi : deviation;
}

function keptRowsOf({ system, factor }: Solved): WideArray {
  const { features } = system.moments;
  const { kept } = factor.triangle;
  const [matrix, rows] = [penalizedMatrix(system), wideArray(kept.length * features)];
  for (const [i, j] of kept.entries()) addScaledWide(rows, i * features, matrix, j * system.second.size, features, 1);
  return rows;
}

/** The coefficients' error includes that of the inverse, and with no fits it is nothing else. */
function inverseErrorOf({ solved, coversCoefficients, error }: Solution): number {
  if (coversCoefficients) return error;
  const { system, factor } = solved as Solved;
  return errorsOf({ system, factor, shortened: false, fits: [] }, system.moments.noise).coefficients;
}

/** A fit that brings its own coefficients or components was not solved with the `ownFactor` of its columns. */
function inferenceOf(solution: Solution, dependentColumns: number[], ownFactor: boolean): Inference {
  const solved = solution.solved as Solved;
  const { system, factor, dependence } = solved;
  const { features, mean, weight, logWeight } = system.moments;
  const needsRows = ownFactor && (solution.condition > TRIANGLE_CONDITION || factor.dependent.length > 0);
  return {
    triangle: factor.triangle,
    ...(needsRows && { keptRows: keptRowsOf(solved) }),
    inverseError: ownFactor ? inverseErrorOf(solution) : Number.POSITIVE_INFINITY,
    fromOrigin: copyWide(system.fromOrigin, 0, features),
    meanLow: mean.lo.slice(0, features),
    deviation: callerDeviations(system),
    unidentified: [...new Set([...dependentColumns, ...(dependence?.involved ?? [])])],
    weightSum: weight.hi[0],
    logWeight,
  };
}

/** `extra` adds fields to the model, or replaces those that the solution gives. */
export function toModel(solution: Solution, extra?: Partial<LinearFields>): LinearModel | MultiLinearModel {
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
    residualSumOfSquares: perTarget((residual) => residual * weightSum),
    totalSumOfSquares: perTarget((_, total) => total * weightSum),
    count: moments.count,
    basis: moments.basis,
    alpha: system.alpha,
    hasIntercept: system.intercept,
    diagnostics: Object.assign({}, moments.diagnostics, {
      errorEstimate: solution.error,
      rank,
      condition: solution.condition,
      dependentColumns,
      covers: solution.coversCoefficients ? 'coefficients' : 'fitted values',
      droppedRows: moments.droppedRows,
    } as const),
    predictor,
    inference: inferenceOf(solution, dependentColumns, !extra?.coefficients && extra?.components === undefined),
    ...extra,
  }) as LinearModel | MultiLinearModel;
}
