// Fits along a path of α, as plain data.
import type { Diagnostics } from '../backend/diagnostics.js';
import { detached } from '../base/floats.js';
import { copyWide, Wide } from '../base/wide.js';
import { featureNames } from '../basis/basis.js';
import type { LinearDiagnostics } from '../regression/model.js';
import { type CallerMoments, unscaled } from '../regression/penalty/caller-moments.js';
import type { Point } from '../regression/penalty/point.js';
import { outOfRange } from '../regression/system.js';
import { namesOf, type Reduction } from '../regression/wide/reduction.js';
import type { Matrix } from '../rows/matrix.js';
import type { Inputs } from './task.js';

/** One fit for each α, from the largest to the smallest. */
export interface Path {
  readonly alphas: Float64Array;
  /** One row an α, and one column a basis function. */
  readonly coefficients: Matrix<Float64Array>;
  readonly intercepts: Float64Array;
  readonly residualSumsOfSquares: Float64Array;
  readonly featureNames: readonly string[];
  /** `errorEstimate` and `covers` are those of the worst α. */
  readonly diagnostics: Diagnostics & Pick<LinearDiagnostics, 'covers' | 'droppedRows'>;
}

/** What a path keeps of a point. */
export type Step = Pick<Point, 'residualSquare' | 'coversCoefficients'> & {
  readonly coefficients: Float64Array;
  readonly alpha: number;
  readonly intercept: number;
};

export function stepOf(caller: CallerMoments, point: Point, alpha: number): Step {
  const { system, terms, residualSquare, coversCoefficients } = point;
  const negated = system.intercept ? new Wide().addDot(terms, 0, system.fromOrigin, 0, terms.hi.length).hi : 0;
  const coefficients = unscaled(caller, copyWide(terms, 0, system.moments.features)).hi;
  return { alpha, coefficients, residualSquare, coversCoefficients, intercept: -negated || 0 };
}

export function toPath({ moments }: Inputs, steps: readonly Step[], errorEstimate: number): Path {
  const { basis, features, inputs, schema, droppedRows } = moments;
  const data = new Float64Array(steps.length * features);
  for (const [index, { coefficients }] of steps.entries()) data.set(coefficients, index * features);
  const intercepts = Float64Array.from(steps, (step) => step.intercept);
  const residualSumsOfSquares = Float64Array.from(steps, (step) => step.residualSquare * moments.weight.hi[0]);
  if (![data, intercepts, residualSumsOfSquares].every((values) => values.every(Number.isFinite))) throw outOfRange();
  const covers = steps.every((step) => step.coversCoefficients) ? 'coefficients' : 'fitted values';
  return detached({
    alphas: Float64Array.from(steps, (step) => step.alpha),
    coefficients: { data, rows: steps.length, cols: features },
    intercepts,
    residualSumsOfSquares,
    featureNames: featureNames(basis, features, inputs, schema),
    diagnostics: { ...moments.diagnostics, errorEstimate, covers, droppedRows },
  });
}

export async function liftPath<Own extends Path>(path: Own, reduction: Reduction): Promise<Own> {
  const { alphas, diagnostics } = path;
  const lifted = await reduction.lift(path.coefficients.data, path.intercepts, diagnostics.errorEstimate);
  const names = namesOf(reduction);
  return {
    ...path,
    coefficients: { data: lifted.coefficients, rows: alphas.length, cols: names.length },
    intercepts: lifted.intercepts,
    featureNames: names,
    diagnostics: { ...diagnostics, ...lifted.diagnostics },
  };
}
