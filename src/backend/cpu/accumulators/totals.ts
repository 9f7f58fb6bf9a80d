import { roundUp } from '../../../base/numbers.js';
import { inStretches, inTurn, STEP_WORK, type Steps } from '../../../base/steps.js';
import type { WideArray } from '../../../base/wide.js';
import { readRows } from '../../../linalg/copies.js';
import { paddedStride, type Workspace } from '../../../simd/workspace.js';

/**
 * A float64 matrix that kernels add to, and the wide total that it is folded into. One more row, the sizes, takes
 * whatever a pass measures of each column. Wide sums make the order of the folds, and so of the threads, immaterial.
 */
export class Totals {
  /** Values in a row. */
  readonly stride: number;
  readonly recent: number;
  readonly recentSizes: number;
  private readonly length: number;
  private readonly hi: number;
  private readonly lo: number;

  /** With `triangular`, only the lower triangle counts. */
  constructor(
    private readonly space: Workspace,
    private readonly rows: number,
    private readonly cols: number,
    private readonly triangular = false,
  ) {
    // Tiles may touch rows and columns past the end.
    this.stride = paddedStride(cols + 4);
    this.length = (roundUp(rows, 4) + 1) * this.stride;
    // One allocation, since each growth of the memory may set off a full garbage collection.
    this.recent = space.zeros(3 * this.length);
    this.hi = this.recent + this.length * 8;
    this.lo = this.hi + this.length * 8;
    this.recentSizes = this.recent + (this.length - this.stride) * 8;
  }

  /** Touches the pages that kernels add to, if they are many. A kernel's first call would touch one for every row. */
  prepare(): Steps<void> | undefined {
    const { space, recent, stride, rows, cols, triangular } = this;
    if (rows * cols < STEP_WORK) return undefined;
    return inTurn(rows, cols, (row) => space.clear(recent + row * stride * 8, triangular ? row + 1 : cols));
  }

  /** Returns whether the totals are finite. */
  *fold(): Steps<boolean> {
    const { recent, recentSizes, hi, lo, stride, rows, cols, triangular } = this;
    const { foldWide } = this.space.kernels;
    foldWide(recentSizes, hi - recent, lo - recent, 0, 1, cols, 0);
    let finite = 1;
    const fold = (start: number, end: number) => {
      const [from, length] = [recent + start * stride * 8, triangular ? start + 1 : cols];
      finite &= foldWide(from, hi - recent, lo - recent, stride * 8, end - start, length, Number(triangular));
    };
    yield* inStretches(rows, fold, Math.ceil(STEP_WORK / 2 / cols));
    return finite === 1;
  }

  /** With `rounded`, the low parts are left empty. */
  *read(rounded: boolean): Steps<{ sums: WideArray; sizes: Float64Array }> {
    const { space, stride, rows, cols, hi, lo } = this;
    const part = this.triangular ? 'lower' : undefined;
    const sizesAt = this.recentSizes - this.recent;
    return {
      sums: {
        hi: yield* readRows(space, hi, stride, rows, cols, part),
        lo: yield* readRows(space, lo, stride, rounded ? 0 : rows, cols, part),
      },
      sizes: space.readRows(hi + sizesAt, stride, 1, cols),
    };
  }

  /** The high and then the low parts of each row, for another thread's `absorb`. */
  copyOut(): Float64Array {
    const { space, hi, lo, rows, cols } = this;
    const packed = new Float64Array(2 * cols + rows * (this.triangular ? rows + 1 : 2 * cols));
    for (let row = 0, to = 0; row <= rows; row++) {
      const [offset, length] = this.placeOf(row);
      for (const from of [(hi + offset) / 8, (lo + offset) / 8]) {
        packed.set(space.f64.subarray(from, from + length), to);
        to += length;
      }
    }
    return packed;
  }

  /** The calling thread does this for every worker, so all rows pass through the first, which stays in cache. */
  absorb(packed: Float64Array): Steps<void> {
    const { space, recent, hi, lo } = this;
    let from = 0;
    return inTurn(this.rows + 1, 4 * this.cols, (row) => {
      const [offset, length] = this.placeOf(row);
      for (let part = 0; part < 2; part++, from += length) {
        space.f64.set(packed.subarray(from, from + length), recent / 8);
        space.kernels.foldWide(recent, hi + offset - recent, lo + offset - recent, 0, 1, length, 0);
      }
    });
  }

  /** Where a row starts, in bytes, and how many of its values count. The sizes come after the last. */
  private placeOf(row: number): [offset: number, length: number] {
    if (row === this.rows) return [this.recentSizes - this.recent, this.cols];
    return [row * this.stride * 8, this.triangular ? row + 1 : this.cols];
  }
}
