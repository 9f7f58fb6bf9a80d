import { applyMap, type LinearMap, type PredictOptions } from '../apply/linear-map.js';
import type { Diagnostics } from '../backend/diagnostics.js';
import { detached } from '../base/floats.js';
import type { WideArray } from '../base/wide.js';
import type { Basis } from '../basis/basis.js';
import type { Triangle } from '../linalg/triangle.js';
import type { Matrix, MatrixInput, TableInput } from '../rows/matrix.js';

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
  /** Why the residual sum of squares is null, if it is. */
  unresolved?: string;
}

/** What standard errors, leverage and intervals need beyond the model's results. */
export interface Inference {
  /** The factor of the fitted columns' mean products, with any ridge added. */
  readonly triangle: Triangle;
  /** That matrix's row for each kept column, where the triangle has too few digits or leaves out a dependence. */
  readonly keptRows?: WideArray;
  /** T, where TᵀT is that matrix's inverse, if float64 cannot hold a factor. The triangle then has no `upper`. */
  readonly whitening?: WideArray;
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
  /** Of the coefficients. It has no rows where `lowRank` stands for it. */
  readonly covariance: Matrix<Float64Array>;
  /** For far more columns than rows. The covariance is diag(priorVariances) − directionsᵀ(I − remaining)·directions. */
  readonly lowRank?: {
    readonly priorVariances: Float64Array;
    readonly directions: Matrix<Float64Array>;
    readonly remaining: Matrix<Float64Array>;
  };
  /** Of the fit at the basis functions' means, which is independent of the coefficients. Absent with no intercept. */
  readonly levelVariance?: number;
  /** One over the noise's variance at a weight of 1: scikit-learn's `alpha_`, and Bishop's β. */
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

/** One penalised term of a smooth. */
export interface SmoothCurve {
  /** That of its column. */
  readonly name: string;
  /** 1 for a straight line, and more the more it bends. */
  readonly effectiveParameters: number;
  /** The power of each knot interval's length by which its curvature counts. At 0 the penalty is ∫f″². */
  readonly stiffening: number;
  /** Whether it crosses the gaps in its column nearly straight. */
  readonly bridged: boolean;
  /** The places of its coefficients. */
  readonly terms: readonly number[];
}

/** What a Huber fit knows beyond its coefficients. */
export interface Huber {
  readonly epsilon: number;
  /** A residual beyond `epsilon` times this counted by its size, and not by its square. */
  readonly scale: number;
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
  /** The column that each target came from, if they were named. */
  declare readonly targetNames?: readonly string[];
  /** Uncentred if the model has no intercept. */
  declare readonly r2: PerTarget;
  /** Null if the fit had too few digits of it, and could not read its rows again. `diagnostics.unresolved` says so. */
  declare readonly residualSumOfSquares: PerTarget | null;
  declare readonly totalSumOfSquares: PerTarget;
  /** Rows with a positive weight. */
  declare readonly count: number;
  declare readonly basis: Basis;
  /** The strength of the penalty. Above 0 the model is penalised, whatever its `l1Ratio`. */
  declare readonly alpha: number;
  /** Present if the penalty is on each coefficient times its column's deviation. */
  declare readonly scale?: boolean;
  /** Present if the coefficients were held at 0 or above. */
  declare readonly positive?: boolean;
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
  /** Present for a smooth: the trace of its hat matrix, in which an intercept counts 1. */
  declare readonly effectiveParameters?: number;
  /** Present for a smooth: λ for each of its curves. */
  declare readonly smoothing?: Float64Array;
  /** Present for a smooth, in the same order. */
  declare readonly curves?: readonly SmoothCurve[];
  /** Present for a Huber fit. */
  declare readonly huber?: Huber;

  constructor(fields: Omit<FittedLinear<PerTarget, Values>, 'predict'>) {
    Object.assign(this, detached(fields));
  }

  /** The model's value at each row of x. With several targets, one row of values a row of x. */
  async predict(x: MatrixInput | TableInput, options: PredictOptions = {}): Promise<Values> {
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
