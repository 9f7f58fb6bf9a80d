// Fits along a path of α, as plain data.
import type { Diagnostics } from '../backend/diagnostics.js';
import { detached } from '../base/floats.js';
import { Wide } from '../base/wide.js';
import { featureNames } from '../basis/basis.js';
import type { LinearDiagnostics } from '../regression/model.js';
import { outOfRange } from '../regression/system.js';
import type { Matrix } from '../rows/matrix.js';
import type { Point } from './point.js';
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
export type Step = Pick<Point, 'terms' | 'residualSquare' | 'coversCoefficients'> & { readonly intercept: number };

export function stepOf({ system, terms, residualSquare, coversCoefficients }: Point): Step {
  const negated = system.intercept ? new Wide().addDot(terms, 0, system.fromOrigin, 0, terms.hi.length).hi : 0;
  return { terms, residualSquare, coversCoefficients, intercept: -negated || 0 };
}

export function toPath({ moments }: Inputs, alphas: Float64Array, steps: readonly Step[], errorEstimate: number): Path {
  const { basis, features, inputs, schema, droppedRows } = moments;
  const data = new Float64Array(steps.length * features);
  for (const [index, { terms }] of steps.entries()) data.set(terms.hi.subarray(0, features), index * features);
  const intercepts = Float64Array.from(steps, (step) => step.intercept);
  const residualSumsOfSquares = Float64Array.from(steps, (step) => step.residualSquare * moments.weight.hi[0]);
  if (![data, intercepts, residualSumsOfSquares].every((values) => values.every(Number.isFinite))) throw outOfRange();
  const covers = steps.every((step) => step.coversCoefficients) ? 'coefficients' : 'fitted values';
  return detached({
    alphas,
    coefficients: { data, rows: steps.length, cols: features },
    intercepts,
    residualSumsOfSquares,
    featureNames: featureNames(basis, features, inputs, schema),
    diagnostics: { ...moments.diagnostics, errorEstimate, covers, droppedRows },
  });
}
