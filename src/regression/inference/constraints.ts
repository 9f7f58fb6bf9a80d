// The linear relations that all the fitted rows obey. The data say nothing of a point that breaks one.

import { LEAST_MAGNITUDE } from '../../backend/design.js';
import type { Steps } from '../../base/steps.js';
import { inTurn } from '../../base/steps.js';
import { addScaledWide, type WideArray, wideArray } from '../../base/wide.js';
import { dot, dotWideRows, missingFrom, normOfProducts, rowOf, transposeWide } from '../../linalg/dense.js';
import { type AnyLinearModel, TRIANGLE_CONDITION } from '../model.js';
import { productsWithKept, wideOverAllColumns } from './whitening.js';

/** Well above the rank threshold, and well below any real departure. */
const SLACK = 1e-8;
/** A constant column may differ from itself by a few roundings. */
const CONSTANT_SLACK = 1e-14;

/** One relation for each column that the fit left out. */
export interface Constraints {
  /** One row a relation. Its product with φ − centre is 0 on the fitted rows. */
  readonly vectors: WideArray;
  /** The least departure that counts, for each. */
  readonly slack: Float64Array;
  /** Whether a point obeys them all, given its products with `vectors`, from `start` on, and its ‖q‖. */
  holdAt(products: Float64Array, start: number, length: number): boolean;
}

export const UNCONSTRAINED: Constraints = {
  vectors: /* @__PURE__ */ wideArray(0),
  slack: /* @__PURE__ */ new Float64Array(),
  holdAt: () => true,
};

export function* constraintsOf(model: AnyLinearModel, whitening: WideArray): Steps<Constraints> {
  const { triangle, keptRows } = model.inference;
  const { kept, deviation } = triangle;
  const [rank, features] = [kept.length, deviation.length];
  const dropped = missingFrom(kept, features);
  const isConstant = dropped.map((column) => deviation[column] === 0);
  const explained =
    keptRows && (yield* dotWideRows(yield* productsWithKept(keptRows, features, dropped), whitening, rank));
  const onKept = explained && (yield* dotWideRows(explained, yield* transposeWide(whitening, rank), rank));
  const combinations = onKept && (yield* wideOverAllColumns(triangle, onKept));

  const slackOf = (vector: Float64Array, column: number, index: number) => {
    if (isConstant[index]) {
      const floor = model.basis.kind === 'identity' ? LEAST_MAGNITUDE : SLACK;
      return Math.max(CONSTANT_SLACK * Math.abs(model.predictor.shift[column]), floor);
    }
    // A column that was dropped for the sake of the condition number obeys its relation only roughly.
    const along = explained && model.diagnostics.condition > TRIANGLE_CONDITION && rowOf(explained.hi, index, rank);
    const missed = along ? Math.max(deviation[column] ** 2 - dot(along, along), 0) : 0;
    return SLACK * normOfProducts(vector, deviation) + Math.sqrt(model.count * missed);
  };
  const [vectors, slack] = [wideArray(dropped.length * features), new Float64Array(dropped.length)];
  yield* inTurn(dropped.length, 8 * features, (index) => {
    const start = index * features;
    if (combinations && rank > 0) addScaledWide(vectors, start, combinations, start, features, -1);
    vectors.hi[start + dropped[index]] = 1;
    slack[index] = slackOf(rowOf(vectors.hi, index, features), dropped[index], index);
  });

  const holdAt = (products: Float64Array, start: number, length: number) => {
    for (let k = 0; k < slack.length; k++) {
      if (!(Math.abs(products[start + k]) <= slack[k] * (isConstant[k] ? 1 : 1 + length))) return false;
    }
    return true;
  };
  return { vectors, slack, holdAt };
}
