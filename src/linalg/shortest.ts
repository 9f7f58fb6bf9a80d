// The shortest w with Bw = g, where B has full row rank and its columns may differ in size by any factor.

import { inStretches, inTurn, ready, type Steps } from '../base/steps.js';
import { addScaledWide, Wide, type WideArray, wideArray } from '../base/wide.js';
import { copyLargeWide } from './copies.js';
import { dotWideRows, missingFrom, transposeWide } from './dense.js';
import { wideCholesky } from './wide-cholesky.js';

/** A smaller share of an entry is the residue of wide arithmetic on an exact 0. */
export const ARITHMETIC_NOISE = 1e-26;

/**
 * Gauss–Jordan elimination, in place, with each row's largest entry as its pivot. What is left beside the pivots is
 * then of modest size, whatever the columns' units. Returns each row's pivot column, and the most that a
 * pivot shrank on the way.
 */
function* eliminate(b: WideArray, rows: number, cols: number, preferred: readonly number[], noise: number) {
  // The largest that each entry has been, which its rounding errors are in proportion to.
  const peak = new Float64Array(b.hi.length);
  yield* inStretches(peak.length, (start, end) => {
    for (let at = start; at < end; at++) peak[at] = Math.abs(b.hi[at]);
  });
  let [cancellation, cleared] = [1, 0];
  const value = new Wide();
  const pivots: number[] = [];
  yield* inTurn(rows, 4 * rows * cols, (row) => {
    const start = row * cols;
    let pivot = preferred[row];
    let largest = 4 * Math.abs(b.hi[start + pivot]);
    for (let j = 0; j < cols; j++) {
      if (Math.abs(b.hi[start + j]) > largest) [pivot, largest] = [j, Math.abs(b.hi[start + j])];
    }
    const { hi, lo } = value.load(b, start + pivot);
    cancellation = Math.max(cancellation, peak[start + pivot] / Math.abs(hi));
    for (let j = start; j < start + cols; j++) {
      value.load(b, j).divide(hi, lo).store(b, j);
      peak[j] /= Math.abs(hi);
    }
    for (let other = 0; other < rows * cols; other += cols) {
      if (other === start || b.hi[other + pivot] === 0) continue;
      addScaledWide(b, other, b, start, cols, -b.hi[other + pivot], -b.lo[other + pivot]);
      // What cancels is noise, and in a column of large units it could pass for the next pivot.
      for (let j = other; j < other + cols; j++) {
        peak[j] = Math.max(peak[j], Math.abs(b.hi[j]));
        if (!(Math.abs(b.hi[j]) < noise * peak[j])) continue;
        cleared = Math.max(cleared, Math.abs(b.hi[j]) / peak[j]);
        value.set(0).store(b, j);
      }
    }
    pivots.push(pivot);
  });
  return { pivots, cancellation, cleared };
}

function* gather(length: number, from: WideArray, indexOf: (index: number) => number): Steps<WideArray> {
  const result = wideArray(length);
  const value = new Wide();
  yield* inStretches(length, (start, end) => {
    for (let i = start; i < end; i++) value.load(from, indexOf(i)).store(result, i);
  });
  return result;
}

/** Returns a solver of (I + AAᵀ)x = v, where A has `rows` rows. */
function* identityPlusGram(a: WideArray, rows: number): Steps<(v: WideArray) => Steps<WideArray>> {
  const depth = a.hi.length / rows;
  const gram = wideArray(rows * rows);
  const value = new Wide();
  yield* inTurn(rows, 4 * rows * depth, (i) => {
    for (let j = 0; j <= i; j++)
      value
        .set(Number(i === j))
        .addDot(a, i * depth, a, j * depth, depth)
        .store(gram, i * rows + j)
        .store(gram, j * rows + i);
  });
  const factor = yield* wideCholesky(gram, rows, rows);
  return (v) => factor.solve(v, 0);
}

export interface Shortener {
  /** The shortest w′ with Bw′ = Bw. */
  shorten(w: WideArray): Steps<WideArray>;
  /** The factor by which that magnifies errors in B. */
  readonly cancellation: number;
  /** The largest share of an entry of B that was taken for noise. */
  readonly cleared: number;
  /** `shorten` with those entries taken as real, if there were any. */
  readonly literally?: Shortener['shorten'];
}

/**
 * B, which is overwritten, has fewer rows than columns, and `preferred` names a likely pivot for each row.
 * `noise` is the relative size under which what is left of an entry counts as 0.
 */
export function* shortener(b: WideArray, cols: number, preferred: readonly number[], noise: number): Steps<Shortener> {
  const rows = preferred.length;
  if (rows === 0) return { shorten: () => ready(wideArray(cols)), cancellation: 1, cleared: 0 };
  const original = yield* copyLargeWide(b);
  const { pivots: basic, cancellation, cleared } = yield* eliminate(b, rows, cols, preferred, noise);
  const free = missingFrom(basic, cols);
  const nullity = free.length;
  // Now w[basic] + K·w[free] = g, so w[free] = (I + KᵀK)⁻¹Kᵀg = Kᵀ(I + KKᵀ)⁻¹g. The smaller system is solved.
  const k = yield* gather(rows * nullity, b, (i) => Math.floor(i / nullity) * cols + free[i % nullity]);
  const kTransposed = yield* transposeWide(k, nullity);
  const solve = yield* nullity <= rows ? identityPlusGram(kTransposed, nullity) : identityPlusGram(k, rows);

  function* shorten(w: WideArray): Steps<WideArray> {
    const g = yield* dotWideRows(w, b, cols);
    const spread =
      nullity <= rows
        ? yield* solve(yield* dotWideRows(g, kTransposed, rows))
        : yield* dotWideRows(yield* solve(g), kTransposed, rows);
    const result = wideArray(cols);
    const value = new Wide();
    for (let i = 0; i < nullity; i++) value.load(spread, i).store(result, free[i]);
    yield* inTurn(rows, 4 * nullity, (i) =>
      value
        .load(g, i)
        .addDot(k, i * nullity, spread, 0, nullity, -1)
        .store(result, basic[i]),
    );
    return result;
  }
  const literal =
    cleared > ARITHMETIC_NOISE ? yield* shortener(original, cols, preferred, ARITHMETIC_NOISE) : undefined;
  return { shorten, cancellation, cleared, literally: literal?.shorten };
}
