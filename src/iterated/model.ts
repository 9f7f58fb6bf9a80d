import type { LinearMap } from '../apply/linear-map.js';
import { detached } from '../base/floats.js';
import type { Basis } from '../basis/basis.js';
import type { LinearDiagnostics, LinearModel } from '../regression/model.js';
import type { Label } from '../rows/labels.js';
import type { Matrix, MatrixInput, TableInput } from '../rows/matrix.js';
import type { Family, OneResponseFamily } from './families.js';
import { classesAt, type GlmPredictOptions, meansAt } from './predict.js';

export interface GlmDiagnostics extends LinearDiagnostics {
  /** Newton steps on all the rows. */
  iterations: number;
}

/** A fitted generalised linear model. It is plain data and holds no GPU resource. */
export class FittedGlm<Name extends Family, PerClass, Values> {
  declare readonly family: Name;
  /** On the scale of the link. A multinomial model has one for each class. */
  declare readonly intercept: PerClass;
  /** One a basis function. A multinomial model has a row of them for each class, and each column sums to 0. */
  declare readonly coefficients: Values;
  declare readonly featureNames: readonly string[];
  /** Present if the target was named. */
  declare readonly targetNames?: readonly string[];
  /** In sorted order. A binomial model gives the probability of the second. Absent for counts, amounts and proportions. */
  declare readonly classes: Name extends 'multinomial' ? readonly Label[] : readonly Label[] | undefined;
  /** The name of the offsets' column, or else whether the fit had offsets. */
  declare readonly offset: string | boolean;
  declare readonly deviance: number;
  /** That of the intercept and the offsets alone. */
  declare readonly nullDeviance: number;
  /** 1, or for gamma Pearson's estimate, which is null if no degrees of freedom are left. */
  declare readonly dispersion: number | null;
  /** Null where the dispersion is null or 0. */
  declare readonly logLikelihood: number | null;
  /** Rows with a positive weight. */
  declare readonly count: number;
  declare readonly basis: Basis;
  declare readonly alpha: number;
  /** Present if the ridge is on each coefficient times its basis function's deviation. */
  declare readonly scale?: boolean;
  declare readonly hasIntercept: boolean;
  declare readonly diagnostics: GlmDiagnostics;
  /** What `predict` evaluates, before the offset and the link. */
  declare readonly linearPredictor: LinearMap;
  /** The last iteration's least-squares fit, from which standard errors come. A multinomial model has none. */
  declare readonly working?: LinearModel;
  /** For gamma, whose `working` has the expected information: the same with the observed, for robust errors. */
  declare readonly observed?: LinearModel;

  constructor(fields: GlmFields) {
    Object.assign(this, detached(fields));
  }

  /** Each row's mean or probability. A multinomial model gives a column of probabilities for each of `classes`. */
  async predict(x: MatrixInput | TableInput, options: GlmPredictOptions = {}): Promise<Values> {
    const means = await meansAt('predict', this as GlmFields, x, options);
    return (this.family === 'multinomial' ? means : means.data) as Values;
  }

  /** Each row's likeliest class, or null where `predict` would give NaN. */
  classify(x: MatrixInput | TableInput, options: GlmPredictOptions = {}): Promise<(Label | null)[]> {
    return classesAt(this as GlmFields, x, options);
  }
}

export type GlmFields = Omit<
  FittedGlm<Family, number | Float64Array, Float64Array | Matrix<Float64Array>>,
  'predict' | 'classify'
>;

/** What a family's own fit finds. */
export type FamilyFit = Omit<GlmFields, 'family' | 'classes' | 'offset' | 'alpha' | 'hasIntercept'>;

/** A binomial, Poisson or gamma model. */
export type GlmModel = FittedGlm<OneResponseFamily, number, Float64Array>;
export type MultinomialModel = FittedGlm<'multinomial', Float64Array, Matrix<Float64Array>>;
export type AnyGlmModel = GlmModel | MultinomialModel;

export function isGlm(model: unknown): model is AnyGlmModel {
  return !!(model as AnyGlmModel | undefined)?.linearPredictor;
}
