import { applyMap, type LinearMap, type PredictOptions } from '../apply/linear-map.js';
import type { Diagnostics } from '../backend/diagnostics.js';
import { detached } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { Wide, wideArray, widen } from '../base/wide.js';
import { type Basis, featureNames } from '../basis/basis.js';
import { identity } from '../basis/identity.js';
import { dot, largestMagnitude, normOfProducts, rowOf, scaleInPlace } from '../linalg/dense.js';
import { asGiven } from '../rows/as-given.js';
import type { Matrix, MatrixInput, TableInput } from '../rows/matrix.js';
import type { Schema } from '../rows/schema.js';
import { withNullComponents } from './complement.js';
import { squaredDistances } from './reconstruction.js';
import { columnFactors, type PcaGoal, type PcaSolution, scaledDeviations, totalVariance } from './spectrum.js';

const UNRESOLVED_REST =
  'The variance outside these components is too small for the sums to resolve. Fit rows that can be read again, or raise the tolerance.';

export type PcaSolver = 'covariance' | 'subspace' | 'gradient';

export interface PcaDiagnostics extends Diagnostics {
  solver: PcaSolver;
  /** Steps of an iterative solver, summed over the components for the gradient solver. */
  iterations: number;
  /** Components whose variance is not 0. */
  rank: number;
  /** The largest deviation among those over the smallest. */
  condition: number;
  /** Columns with no variance, which `scale` leaves as they are. */
  constantColumns: number[];
  /** The names of those columns. */
  constantNames: string[];
  /** Rows that `missing: 'drop'` left out. */
  droppedRows: number;
  /** Why `noiseVariance` is null, if it is. */
  unresolved?: string;
}

/** A fitted PCA. It is plain data and holds no GPU resource. */
export class PcaModel {
  /** One unit vector a row, whose largest entry is positive. */
  declare readonly components: Matrix<Float64Array>;
  /** What rounding to float64 took from `components`, if the columns are so nearly dependent that scores need it. */
  declare readonly componentRemainders?: Float64Array;
  /** With the divisor n − 1. */
  declare readonly explainedVariance: Float64Array;
  declare readonly explainedVarianceRatio: Float64Array;
  /** Of the centred, scaled data: √((n − 1)·variance). */
  declare readonly singularValues: Float64Array;
  /** Each component times its standard deviation. With `scale`, the correlations of the columns with its scores. */
  declare readonly loadings: Matrix<Float64Array>;
  /**
   * The mean variance of the min(n, d) − k directions left out, as in probabilistic PCA, or 0 if there are none.
   * It is null, never rough, where the solver's arithmetic cannot give it within the tolerance.
   */
  declare readonly noiseVariance: number | null;
  /** Zeros with `center: false`. */
  declare readonly mean: Float64Array;
  /** What rounding to float64 took from the mean. */
  declare readonly meanRemainder: Float64Array;
  /** Each column's standard deviation. */
  declare readonly deviation: Float64Array;
  /** What each column is divided by, with `scale: true`. */
  declare readonly scale?: Float64Array;
  declare readonly whiten: boolean;
  /** Rows with a positive weight. */
  declare readonly count: number;
  /** The identity, unless the model was solved from Moments with another basis. */
  declare readonly basis: Basis;
  declare readonly inputs: number;
  /** The table's columns, if they had names. */
  declare readonly schema?: Schema;
  /** One for each entry of a component. */
  declare readonly featureNames: readonly string[];
  declare readonly diagnostics: PcaDiagnostics;

  constructor(fields: Omit<PcaModel, 'transform' | 'inverseTransform' | 'reconstructionError'>) {
    Object.assign(this, detached(fields));
  }

  /** The scores of each row of x. */
  transform(x: MatrixInput | TableInput, options: PredictOptions = {}): Promise<Matrix<Float64Array>> {
    return applyMap('transform', forwardMap(this), x, options);
  }

  /** The rows that have these scores and lie in the components' span. */
  inverseTransform(scores: MatrixInput, options: PredictOptions = {}): Promise<Matrix<Float64Array>> {
    return applyMap('inverseTransform', inverseMap(this), scores, options);
  }

  /** Each row's squared distance from the components' span, after centring and scaling. */
  reconstructionError(x: MatrixInput | TableInput, options: PredictOptions = {}): Promise<Float64Array> {
    return asGiven([x, options], (given) => squaredDistances(this, forwardMap(this, false), ...given));
  }
}

/** The size against which a score is measured: its own deviation, or with none, that of its terms. */
function scoreSizes({ components, explainedVariance, deviation, scale }: PcaModel): Float64Array {
  const sizes = deviation.map((size, j) => size / (scale?.[j] ?? 1));
  const terms = (k: number) => normOfProducts(rowOf(components.data, k, components.cols), sizes);
  return explainedVariance.map((variance, k) => Math.sqrt(variance) || terms(k) || Math.sqrt(explainedVariance[0]));
}

export function forwardMap(model: PcaModel, whiten = model.whiten): LinearMap {
  const { components, componentRemainders, explainedVariance, scale, basis, inputs, schema } = model;
  const { rows, cols, data } = components;
  const vectors = wideArray(rows * (cols + 1));
  const entry = new Wide();
  explainedVariance.forEach((variance, k) => {
    const gain = whiten ? variance && 1 / Math.sqrt(variance) : 1;
    const vector = rowOf(vectors.hi, k, cols + 1);
    for (let j = 0, at = k * cols; j < cols; j++, at++) {
      if (!componentRemainders) vector[j] = (data[at] * gain) / (scale?.[j] ?? 1);
      else
        entry
          .set(data[at], componentRemainders[at])
          .multiply(gain)
          .divide(scale?.[j] ?? 1)
          .store(vectors, at + k);
    }
    vector[cols] = -dot(model.meanRemainder, vector);
  });
  const yardstick = whiten ? new Float64Array(rows).fill(1) : scoreSizes(model);
  const spread = model.deviation.map((deviation) => 2 * deviation);
  return {
    basis,
    inputs,
    schema,
    shift: model.mean,
    vectors,
    offset: new Float64Array(rows),
    spread,
    yardstick,
  };
}

function inverseMap({ components, explainedVariance, scale, whiten, mean, deviation }: PcaModel): LinearMap {
  const { rows, cols, data } = components;
  const vectors = new Float64Array(cols * (rows + 1));
  explainedVariance.forEach((variance, k) => {
    const gain = whiten ? Math.sqrt(variance) : 1;
    for (let j = 0; j < cols; j++) vectors[j * (rows + 1) + k] = data[k * cols + j] * gain * (scale?.[j] ?? 1);
  });
  const yardstick = deviation.map((size, j) => size || Math.sqrt(explainedVariance[0]) * (scale?.[j] ?? 1));
  const spread = explainedVariance.map((variance) => 2 * (whiten ? 1 : Math.sqrt(variance)));
  return {
    basis: identity(),
    inputs: rows,
    shift: new Float64Array(rows),
    vectors: widen(vectors),
    offset: mean,
    spread,
    yardstick,
  };
}

/** Entries that tie within the tolerance go to the first, so that every solver and backend picks the same sign. */
function signOf(component: Float64Array, tolerance: number): number {
  const threshold = largestMagnitude(component) * (1 - Math.min(10 * tolerance, 1e-3));
  return (component.find((entry) => Math.abs(entry) >= threshold) as number) < 0 ? -1 : 1;
}

/**
 * The solver multiplied each column by a factor, and the model divides it by a deviation. Up to a common multiple those
 * agree only to float64, and this is what they miss by.
 */
function scaleMismatch(factors: Float64Array, deviation: Float64Array, correction: number): Float64Array {
  const value = new Wide();
  return factors.map(
    (factor, j) => deviation[j] && value.set(factor).multiply(deviation[j]).divide(Math.sqrt(correction)).add(-1).hi,
  );
}

export interface PcaSource {
  readonly basis: Basis;
  readonly inputs: number;
  readonly schema?: Schema;
  readonly diagnostics: Omit<PcaDiagnostics, 'rank' | 'condition' | 'constantColumns' | 'constantNames'>;
}

export function* toPcaModel(
  { columns, pairs, nulls, rest }: PcaSolution,
  goal: PcaGoal,
  { basis, inputs, schema, diagnostics }: PcaSource,
): Steps<PcaModel> {
  const { count, variance } = columns;
  const cols = variance.length;
  const correction = count / (count - 1);
  const total = totalVariance(columns, goal.scale);
  const rank = pairs.values.length;
  const values = new Float64Array(rank + nulls);
  values.set(pairs.values);
  const vectors = yield* withNullComponents(pairs.vectors, scaledDeviations(columns, goal.scale), nulls);
  const deviation = variance.map((value) => Math.sqrt(value * correction));
  // Scaling divides by deviations that hold the correction already.
  const unbiased = goal.scale ? 1 : correction;
  const explainedVariance = values.map((value) => value * unbiased);
  const loadings = new Float64Array(vectors.length);
  const remainders = pairs.remainders && new Float64Array(vectors.length);
  const mismatch =
    remainders && goal.scale ? scaleMismatch(columnFactors(columns, true), deviation, correction) : undefined;
  yield* inTurn(values.length, 8 * cols, (k) => {
    const component = rowOf(vectors, k, cols);
    const sign = signOf(component, goal.tolerance);
    scaleInPlace(component, sign);
    for (let j = 0, at = k * cols; remainders && j < cols; j++, at++)
      remainders[at] = sign * (pairs.remainders?.[at] ?? 0) + component[j] * (mismatch?.[j] ?? 0);
    const deviation = Math.sqrt(explainedVariance[k]);
    for (let j = 0; j < cols; j++) loadings[k * cols + j] = component[j] * deviation;
  });
  const knowsRest = rest.error <= goal.tolerance;
  const leftOut = Math.max(Math.min(count, cols) - values.length, 1);
  const names = featureNames(basis, cols, inputs, schema);
  const constantColumns = Array.from(variance.keys()).filter((j) => variance[j] === 0);

  return new PcaModel({
    components: { data: vectors, rows: values.length, cols },
    ...(remainders && { componentRemainders: remainders }),
    explainedVariance,
    explainedVarianceRatio: values.map((value) => value && value / total),
    singularValues: explainedVariance.map((value) => Math.sqrt(value) * Math.sqrt(count - 1)),
    loadings: { data: loadings, rows: values.length, cols },
    noiseVariance: knowsRest ? (rest.variance * unbiased) / leftOut : null,
    mean: columns.mean,
    meanRemainder: columns.meanLo,
    deviation,
    ...(goal.scale && { scale: deviation.map((value) => value || 1) }),
    whiten: goal.whiten,
    count,
    basis,
    inputs,
    ...(schema && { schema }),
    featureNames: names,
    diagnostics: {
      ...diagnostics,
      errorEstimate: pairs.error,
      ...(!knowsRest && { unresolved: UNRESOLVED_REST }),
      rank,
      condition: rank ? Math.sqrt(values[0]) / Math.sqrt(values[rank - 1]) : 1,
      constantColumns,
      constantNames: constantColumns.map((j) => names[j]),
    },
  });
}
