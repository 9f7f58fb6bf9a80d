// The linear relations that all the fitted rows obey. The data say nothing of a point that breaks one.
import { LEAST_MAGNITUDE } from '../../backend/design.js';
import { dot, missingFrom, normOfProducts, rowOf, transposeWide } from '../../linalg/dense.js';
import { addScaledWide, dotRowsWide, type WideArray, wideArray } from '../../wide/wide.js';
import { type AnyLinearModel, TRIANGLE_CONDITION } from '../model.js';
import { productsWithKept, wideOverAllColumns } from './whitening.js';

/** Well above the rank threshold, and well below any real departure. */
const SLACK = 1e-8;
/** A constant column may differ from itself by a few roundings. */
const CONSTANT_SLACK = 1e-14;

/** One relation for each column that the fit left out. */
export class Constraints {
  /** One row a relation. Its product with φ − centre is 0 on the fitted rows. */
  readonly vectors: WideArray;
  /** The least departure that counts, for each. */
  readonly slack: Float64Array;
  private readonly isConstant: boolean[];

  constructor(model: AnyLinearModel, whitening: WideArray) {
    const { triangle, keptRows } = model.inference;
    const { kept, deviation } = triangle;
    const [rank, features] = [kept.length, deviation.length];
    const dropped = missingFrom(kept, features);
    this.vectors = wideArray(dropped.length * features);
    this.isConstant = dropped.map((column) => deviation[column] === 0);
    const explained = keptRows && dotRowsWide(productsWithKept(keptRows, features, dropped), whitening, rank);
    if (explained) {
      const combinations = wideOverAllColumns(triangle, dotRowsWide(explained, transposeWide(whitening, rank), rank));
      addScaledWide(this.vectors, 0, combinations, 0, combinations.hi.length, -1);
    }

    this.slack = Float64Array.from(dropped, (column, index) => {
      const vector = rowOf(this.vectors.hi, index, features);
      vector[column] = 1;
      if (this.isConstant[index]) {
        const floor = model.basis.kind === 'identity' ? LEAST_MAGNITUDE : SLACK;
        return Math.max(CONSTANT_SLACK * Math.abs(model.predictor.shift[column]), floor);
      }
      // A column that was dropped for the sake of the condition number obeys its relation only roughly.
      const along = explained && model.diagnostics.condition > TRIANGLE_CONDITION && rowOf(explained.hi, index, rank);
      const missed = along ? Math.max(deviation[column] ** 2 - dot(along, along), 0) : 0;
      return SLACK * normOfProducts(vector, deviation) + Math.sqrt(model.count * missed);
    });
  }

  /** Whether a point obeys them all, given its products with `vectors`, from `start` on, and its ‖q‖. */
  holdAt(products: Float64Array, start: number, length: number): boolean {
    const { slack, isConstant } = this;
    for (let k = 0; k < slack.length; k++) {
      if (!(Math.abs(products[start + k]) <= slack[k] * (isConstant[k] ? 1 : 1 + length))) return false;
    }
    return true;
  }
}
