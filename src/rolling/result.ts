import type { Diagnostics } from '../backend/diagnostics.js';
import type { Matrix } from '../rows/matrix.js';

/** `errorEstimate` is the largest of any window, and `precision` goes with it. */
export interface RollingDiagnostics extends Diagnostics {
  /** Rows that `missing: 'drop'` left out. */
  droppedRows: number;
  /** Windows, by their last rows, that are so ill-conditioned that the tolerance holds only for their fitted values. */
  fittedValuesOnly: number[];
}

/** Plain data, with an entry for each row: the fit of the window that ends there, or NaN if there is none. */
export interface RollingFit {
  readonly intercepts: Float64Array;
  /** A column for each feature. */
  readonly coefficients: Matrix<Float64Array>;
  /** Uncentred if the fits have no intercept. */
  readonly r2: Float64Array;
  readonly featureNames: readonly string[];
  /** The rows that count in each window. */
  readonly counts: Int32Array;
  /** The independent features in each fit. Where that is not all of them, it has the shortest coefficients. */
  readonly ranks: Int32Array;
  readonly diagnostics: RollingDiagnostics;
}
