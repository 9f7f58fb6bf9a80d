import { floats } from '../base/floats.js';
import { inStretches, inTurn, STEP_WORK, type Steps } from '../base/steps.js';
import { addScaledWide, Wide, type WideArray, wideArray } from '../base/wide.js';
import { deviationsOf, nonZeroIndices } from './cholesky.js';
import { largestEigenvalue } from './estimates.js';
import type { Factor } from './triangle.js';

/** Directions of a scaled design that are shorter than this, next to its longest, count as dependent. */
export const RANK_THRESHOLD = 1e-12;

/**
 * In place of pivoting, 'skip' takes columns in order, past those that nearly depend on earlier ones, and 'stop' takes
 * them in order up to the first dependent one. A list names the columns to keep.
 */
export type Order = 'pivot' | 'skip' | 'stop' | readonly number[];

export interface WideFactor extends Factor {
  /** Row j holds column j's coordinates along the kept columns, once those are made orthonormal, and then zeros. */
  readonly lower: WideArray;
}

/** The largest eigenvalue of the matrix scaled to a unit diagonal. */
function scaledNorm(matrix: Float64Array, stride: number, deviation: Float64Array): Steps<number> {
  return largestEigenvalue(deviation.length, (v) => {
    const scaled = v.map((value, j) => deviation[j] && value / deviation[j]);
    return inTurn(v.length, v.length, (i) => {
      let sum = 0;
      for (let j = 0; j < v.length; j++) sum += matrix[i * stride + j] * scaled[j];
      v[i] = deviation[i] && sum / deviation[i];
    });
  });
}

/**
 * Factors the leading `size` columns in double-double, with pivoting, which reveals their rank.
 * Of columns that serve about equally well the earliest is kept, so that it is the later copy that gets named.
 */
export function* wideCholesky(
  matrix: WideArray,
  stride: number,
  size: number,
  maxRank: number = size,
  order: Order = 'pivot',
): Steps<WideFactor> {
  const deviation = deviationsOf(matrix.hi, stride, size);
  const waiting = nonZeroIndices(deviation);
  const depth = Math.min(maxRank, waiting.length);
  // Row j holds column j's coordinates along the kept columns, and `left` the squared length that they miss.
  const lower = wideArray(size * depth);
  const left = wideArray(size);
  const value = new Wide();
  for (const j of waiting) value.load(matrix, j * stride + j).store(left, j);
  const share = (j: number) => left.hi[j] / matrix.hi[j * stride + j];

  const eliminate = (pivot: number, k: number) => {
    const subtractDots = (start: number, end: number) => {
      for (let place = start; place < end; place++) {
        const j = waiting[place];
        value.load(matrix, pivot * stride + j).addDot(lower, j * depth, lower, pivot * depth, k, -1);
        value.store(lower, j * depth + k);
      }
    };
    // Each row lies on pages of its own, which the first pivot is the first to touch.
    const rows = Math.ceil(STEP_WORK / (4 * k + Math.min(depth, 1024)));
    return inStretches(waiting.length, subtractDots, rows);
  };
  // In one function with the dot products, this leaves V8 no budget to inline those, which makes them 4 times slower.
  const divide = (k: number, hi: number, lo: number) => {
    for (const j of waiting) {
      const at = j * depth + k;
      const { hi: entryHi, lo: entryLo } = value.load(lower, at).divide(hi, lo).store(lower, at);
      value.load(left, j).addProduct(-entryHi, -entryLo, entryHi, entryLo).store(left, j);
    }
  };

  const kept: number[] = [];
  let largest: number | undefined;
  for (let k = 0; k < depth; k++) {
    let best = 0;
    for (const j of order === 'stop' ? [waiting[0]] : waiting) best = Math.max(best, share(j));
    // The scaled norm is between 1 and the size, so it is needed only near the threshold.
    if (best < RANK_THRESHOLD ** 2) break;
    if (best < size * RANK_THRESHOLD ** 2) {
      largest ??= yield* scaledNorm(matrix.hi, stride, deviation);
      if (best < largest * RANK_THRESHOLD ** 2) break;
    }
    const enough = order === 'skip' ? Math.min(best / 4, 1e-18) : best / 4;
    const place = typeof order === 'string' ? waiting.findIndex((j) => share(j) >= enough) : waiting.indexOf(order[k]);
    if (place < 0) break;
    const [pivot] = waiting.splice(place, 1);
    kept.push(pivot);
    const { hi, lo } = value
      .load(left, pivot)
      .sqrt()
      .store(lower, pivot * depth + k);
    yield* eliminate(pivot, k);
    divide(k, hi, lo);
    if (size * depth > STEP_WORK / 32) yield;
  }

  const rank = kept.length;
  const upper = floats(rank * rank);
  yield* inTurn(rank, rank, (j) => {
    for (let k = 0; k <= j; k++) upper[k * rank + j] = lower.hi[kept[j] * depth + k] / deviation[kept[j]];
  });
  return {
    triangle: { kept, deviation, upper },
    lower,
    dependent: waiting,
    rounding: 3e-32 * (2 + Math.sqrt(rank)),
    solve: (rightSide, start) => substitute(lower, depth, kept, rightSide, start, size),
  };
}

function* substitute(
  lower: WideArray,
  depth: number,
  kept: number[],
  rightSide: WideArray,
  start: number,
  size: number,
): Steps<WideArray> {
  const partial = wideArray(kept.length);
  const solution = wideArray(size);
  const value = new Wide();
  yield* inTurn(kept.length, 2 * kept.length, (k) => {
    const row = kept[k] * depth;
    value.load(rightSide, start + kept[k]).addDot(lower, row, partial, 0, k, -1);
    value.divide(lower.hi[row + k], lower.lo[row + k]).store(partial, k);
  });
  yield* inTurn(kept.length, 2 * kept.length, (done) => {
    const k = kept.length - 1 - done;
    const row = kept[k] * depth;
    const { hi, lo } = value
      .load(partial, k)
      .divide(lower.hi[row + k], lower.lo[row + k])
      .store(solution, kept[k]);
    addScaledWide(partial, 0, lower, row, k, -hi, -lo);
  });
  return solution;
}
