// A fit of many columns that was made on a few, and the way back to the caller's.

import type { Design } from '../../backend/design.js';
import { floats } from '../../base/floats.js';
import { copyWide, Wide, wideArray, widen } from '../../base/wide.js';
import { featureNames } from '../../basis/basis.js';
import type { FitOptions } from '../../job/options.js';
import { rowOf } from '../../linalg/dense.js';
import { MAX_COLUMNS } from '../../moments/moments.js';
import type { OpenRows } from '../../precision/open.js';
import { type AnyLinearModel, FittedLinear, type LinearDiagnostics, type LinearFields } from '../model.js';
import type { Columns } from './columns.js';

export type WideOptions = FitOptions & { intercept?: boolean; scale?: boolean; positive?: boolean };

export interface Lifted {
  /** One row a fit. */
  readonly coefficients: Float64Array;
  readonly intercepts: Float64Array;
  /** What changes of the diagnostics. */
  readonly diagnostics: Partial<LinearDiagnostics>;
}

export interface Reduction {
  /** The caller's rows. */
  readonly rows: OpenRows<WideOptions>;
  readonly columns: Columns;
  /** For fits whose coefficients lie end to end. */
  lift(coefficients: Float64Array, intercepts: ArrayLike<number>, errorEstimate: number): Promise<Lifted>;
  /** The caller's columns that depend on others, given those of the smaller fit. */
  dependent(columns: readonly number[]): number[];
}

export function fitsMoments({ width }: Design): boolean {
  return width - 1 <= MAX_COLUMNS;
}

/** Whether these are plain columns in memory, and either too many for Moments, or this many and so many for each row. */
export function isWide({ design, streamed }: OpenRows<WideOptions>, least: number, leastEach: number): boolean {
  const { features, data, program } = design;
  if (streamed || program) return false;
  return fitsMoments(design) ? features >= Math.max(least, leastEach * data.rows) : data.rows < MAX_COLUMNS;
}

export function namesOf({ rows: { design } }: Reduction): string[] {
  return featureNames(design.basis, design.features, design.features, design.data.x.schema);
}

export async function liftModel<Model extends AnyLinearModel>(model: Model, reduction: Reduction): Promise<Model> {
  const { design, options } = reduction.rows;
  const [{ features }, { mean, deviation, sizes }] = [design, reduction.columns];
  const { predictor, inference, diagnostics } = model;
  const flat = typeof model.intercept === 'number';
  const found = flat ? (model.coefficients as Float64Array) : (model.coefficients as { data: Float64Array }).data;
  const levels = flat ? [model.intercept as number] : (model.intercept as Float64Array);
  const { coefficients, intercepts, ...lifted } = await reduction.lift(found, levels, diagnostics.errorEstimate);
  // Either fit takes the same value at the columns' means.
  const [vectors, few] = [wideArray(levels.length * (features + 1)), predictor.shift.length];
  for (let k = 0; k < levels.length; k++) {
    const own = rowOf(coefficients, k, features);
    vectors.hi.set(own, k * (features + 1));
    new Wide()
      .load(predictor.vectors, k * (few + 1) + few)
      .addDot(predictor.vectors, k * (few + 1), widen(inference.meanLow), 0, few)
      .addDot(widen(own), 0, widen(mean.lo), 0, features, -1)
      .store(vectors, k * (features + 1) + features);
  }
  const dependentColumns = reduction.dependent(diagnostics.dependentColumns);
  const { schema } = design.data.x;
  const spread = deviation.map((size) => 2 * size);
  const fields: LinearFields = {
    ...model,
    intercept: flat ? intercepts[0] : intercepts,
    coefficients: flat ? coefficients : { data: coefficients, rows: levels.length, cols: features },
    featureNames: namesOf(reduction),
    ...(options.scale && { scale: true }),
    diagnostics: { ...diagnostics, ...lifted.diagnostics, dependentColumns },
    predictor: { ...predictor, inputs: features, ...(schema && { schema }), shift: mean.hi.slice(), vectors, spread },
    inference: {
      triangle: { kept: [], deviation: floats(features), upper: floats(0) },
      inverseError: Number.POSITIVE_INFINITY,
      fromOrigin: copyWide(mean),
      meanLow: mean.lo.slice(),
      deviation: sizes,
      unidentified: model.alpha > 0 ? dependentColumns.slice() : [...sizes.keys()],
      weightSum: inference.weightSum,
      logWeight: inference.logWeight,
    },
  };
  return new FittedLinear(fields) as Model;
}
