import { GramianError, showValue } from '../base/errors.js';
import { floats } from '../base/floats.js';
import { powerOfTwoBelow } from '../base/numbers.js';
import type { WideArray } from '../base/wide.js';
import { type Basis, basisProgram } from '../basis/basis.js';
import type { BasisProgram } from '../basis/program.js';
import type { Dataset } from '../rows/dataset.js';
import { inputNames } from '../rows/schema.js';
import type { Link } from './link.js';

/** The columns of Z = √weight·[φ(x) − shift | y − shift | 1], and the rows that they come from. */
export interface Design {
  readonly data: Dataset;
  readonly basis: Basis;
  readonly program?: BasisProgram;
  readonly features: number;
  readonly targets: number;
  /** features + targets + 1. */
  readonly width: number;
  /** Near each column's mean, so that sums of products do not cancel. The last is 0. */
  readonly shift: Float64Array;
  /** A guess at the size of each shifted column, or 0 for none. Kernels that scale their values check it. */
  readonly spread: Float64Array;
  /** Rough coefficients, one row a target. With them Z holds y − x·anchor, whose rounding errors are smaller. */
  readonly anchor?: Float64Array;
  /** With a link the anchor has one row, and its product with φ gives each row's weight as well as its targets. */
  readonly link?: Link;
  /** What an earlier pass, or a sample, found of these columns. */
  readonly earlier?: { readonly mean: WideArray; readonly covariance: WideArray };
}

/** A design with no shift and no guess at its spread. */
export function plainDesign(data: Dataset, basis: Basis): Design {
  const program = basisProgram(basis, data.x.cols);
  const features = program ? program.count : data.x.cols;
  const targets = data.y?.cols ?? 0;
  const width = features + targets + 1;
  return {
    data,
    basis,
    program,
    features,
    targets,
    width,
    shift: floats(width),
    spread: floats(width),
  };
}

/** Whether Z's rows have weights, of their own or from a link. */
export function isWeighted({ data, link }: Design): boolean {
  return !!(data.weights || link);
}

/** Squares of values between these, summed and split into slices, stay inside float64. */
export const LEAST_MAGNITUDE = 1e-130;
export const GREATEST_MAGNITUDE = 1e135;

/** The error for a column whose squares would overflow, or underflow and pass for zero. */
export function magnitudeError({ program, features, data }: Design, j: number, by: 'little' | 'much'): GramianError {
  const [table, column] = j < features ? [program ? 'the basis functions' : 'x', j] : ['y', j - features];
  const schema = j < features ? !program && data.x.schema : data.y?.schema;
  const place = schema ? showValue(inputNames(schema, 0)[column]) : `${column} of ${table}`;
  const cause = `${data.weights ? ', times the roots of the weights,' : ''} varies by too ${by}`;
  const remedy = `Rescale it to between 1e-130 and 1e130${data.weights ? ', or set negligible weights to 0' : ''}.`;
  return new GramianError('OUT_OF_RANGE', `Column ${place}${cause} to square in float64. ${remedy}`, { column });
}

/** Whether column j is in the caller's units. Any other is a basis function, which may vanish on all the data. */
export function hasUnits({ program, features }: Design, j: number): boolean {
  return !program || j >= features || !!program.hasUnits?.(j);
}

/** For the peaks of all the rows. In a part of them, a column may be as small as it likes. */
export function checkMagnitudes(design: Design, peak: Float64Array): void {
  for (let j = 0; j < design.width - 1; j++) {
    if (!(peak[j] <= GREATEST_MAGNITUDE)) throw magnitudeError(design, j, 'much');
    if (peak[j] > 0 && peak[j] < LEAST_MAGNITUDE && hasUnits(design, j)) throw magnitudeError(design, j, 'little');
  }
}

/** The norm of the error that the CPU makes in evaluating each column, given the columns' sums of squares. */
export function evaluationError(design: Design, energy: Float64Array, wide: boolean): Float64Array {
  const error = floats(design.width);
  const rootWeight = Math.sqrt(energy[design.width - 1]);
  for (let j = 0; design.program && j < design.features; j++) {
    const rms = Math.hypot(Math.sqrt(energy[j]) / rootWeight, design.shift[j]);
    error[j] = design.program.error(j, rms, wide) * rootWeight;
  }
  return error;
}

/** A power of two that brings a column of the given spread near 1, well inside the range of f32. */
export function unitScale(spread: number): number {
  return spread > 1e-140 && spread < 1e140 ? 1 / powerOfTwoBelow(spread) : 1;
}
