import { applyMap, type LinearMap, type PredictOptions } from '../apply/linear-map.js';
import type { Diagnostics } from '../backend/diagnostics.js';
import { detached } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { widen } from '../base/wide.js';
import { type Basis, featureNames } from '../basis/basis.js';
import { identity } from '../basis/identity.js';
import { dot, largestMagnitude, rowOf, scaleInPlace } from '../linalg/dense.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import { asGiven } from '../rows/as-given.js';
import type { Matrix, MatrixInput, TableInput } from '../rows/matrix.js';
import type { Schema } from '../rows/schema.js';
import { squaredDistances } from './reconstruction.js';
import { type Columns, type Pairs, type PcaGoal, type Rest, totalVariance } from './spectrum.js';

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
}

/** A fitted PCA. It is plain data and holds no GPU resource. */
export class PcaModel {
  /** One unit vector a row, whose largest entry is positive. */
  declare readonly components: Matrix<Float64Array>;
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

export function forwardMap(model: PcaModel, whiten = model.whiten): LinearMap {
  const { components, explainedVariance, scale, basis, inputs, schema } = model;
  const { rows, cols, data } = components;
  const vectors = new Float64Array(rows * (cols + 1));
  explainedVariance.forEach((variance, k) => {
    const gain = whiten ? variance && 1 / Math.sqrt(variance) : 1;
    const vector = rowOf(vectors, k, cols + 1);
    for (let j = 0; j < cols; j++) vector[j] = (data[k * cols + j] * gain) / (scale?.[j] ?? 1);
    vector[cols] = -dot(model.meanRemainder, vector);
  });
  const yardstick = explainedVariance.map(() => (whiten ? 1 : Math.sqrt(explainedVariance[0])));
  const spread = model.deviation.map((deviation) => 2 * deviation);
  return {
    basis,
    inputs,
    schema,
    shift: model.mean,
    vectors: widen(vectors),
    offset: new Float64Array(rows),
    spread,
    yardstick,
  };
}

function inverseMap({ components, explainedVariance, scale, whiten, mean }: PcaModel): LinearMap {
  const { rows, cols, data } = components;
  const vectors = new Float64Array(cols * (rows + 1));
  explainedVariance.forEach((variance, k) => {
    const gain = whiten ? Math.sqrt(variance) : 1;
    for (let j = 0; j < cols; j++) vectors[j * (rows + 1) + k] = data[k * cols + j] * gain * (scale?.[j] ?? 1);
  });
  const yardstick = mean.map((_, j) => Math.sqrt(explainedVariance[0]) * (scale?.[j] ?? 1));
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
function fixSign(component: Float64Array, tolerance: number): void {
  const threshold = largestMagnitude(component) * (1 - Math.min(10 * tolerance, 1e-3));
  if ((component.find((entry) => Math.abs(entry) >= threshold) as number) < 0) scaleInPlace(component, -1);
}

export interface PcaSource {
  readonly basis: Basis;
  readonly inputs: number;
  readonly schema?: Schema;
  readonly diagnostics: Omit<PcaDiagnostics, 'rank' | 'condition' | 'constantColumns' | 'constantNames'>;
}

export function* toPcaModel(
  { columns, pairs, rest }: { columns: Columns; pairs: Pairs; rest: Rest },
  goal: PcaGoal,
  { basis, inputs, schema, diagnostics }: PcaSource,
): Steps<PcaModel> {
  const { count, variance } = columns;
  const cols = variance.length;
  const correction = count / (count - 1);
  const total = totalVariance(columns, goal.scale);
  // A variance inside its own error, or under the rank threshold, is no variance.
  const least = RANK_THRESHOLD ** 2 * pairs.values[0];
  const settled = pairs.error <= goal.tolerance;
  const values = pairs.values.map((value, k) =>
    value > Math.max(settled ? pairs.valueErrors[k] : 0, least) ? value : 0,
  );
  const positive = values.filter((value) => value > 0);
  const deviation = variance.map((value) => Math.sqrt(value * correction));
  // Scaling divides by deviations that hold the correction already.
  const unbiased = goal.scale ? 1 : correction;
  const explainedVariance = values.map((value) => value * unbiased);
  const loadings = new Float64Array(pairs.vectors.length);
  yield* inTurn(values.length, 8 * cols, (k) => {
    const component = rowOf(pairs.vectors, k, cols);
    fixSign(component, goal.tolerance);
    const deviation = Math.sqrt(explainedVariance[k]);
    for (let j = 0; j < cols; j++) loadings[k * cols + j] = component[j] * deviation;
  });
  const leftOut = Math.max(Math.min(count, cols) - values.length, 1);
  const names = featureNames(basis, cols, inputs, schema);
  const constantColumns = Array.from(variance.keys()).filter((j) => variance[j] === 0);

  return new PcaModel({
    components: { data: pairs.vectors, rows: values.length, cols },
    explainedVariance,
    explainedVarianceRatio: values.map((value) => value && value / total),
    singularValues: explainedVariance.map((value) => Math.sqrt(value) * Math.sqrt(count - 1)),
    loadings: { data: loadings, rows: values.length, cols },
    noiseVariance: rest.error <= goal.tolerance ? (rest.variance * unbiased) / leftOut : null,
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
      rank: positive.length,
      condition: positive.length ? Math.sqrt(positive[0] / positive[positive.length - 1]) : 1,
      constantColumns,
      constantNames: constantColumns.map((j) => names[j]),
    },
  });
}
