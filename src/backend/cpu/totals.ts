import { roundUp } from '../../numbers.js';
import { paddedStride, type Workspace } from '../../simd/workspace.js';
import type { WideArray } from '../../wide/wide.js';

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
    this.recent = space.zeros(this.length);
    this.hi = space.zeros(this.length);
    this.lo = space.zeros(this.length);
    this.recentSizes = this.recent + (this.length - this.stride) * 8;
  }

  /** Returns whether the totals are finite. */
  fold(): boolean {
    const { recent, recentSizes, hi, lo, stride, rows, cols, triangular } = this;
    const { foldWide } = this.space.kernels;
    foldWide(recentSizes, hi - recent, lo - recent, 0, 1, cols, 0);
    return (
      foldWide(recent, hi - recent, lo - recent, stride * 8, rows, triangular ? 1 : cols, Number(triangular)) === 1
    );
  }

  read(): { sums: WideArray; sizes: Float64Array } {
    const { space, stride, rows, cols, hi, lo } = this;
    return {
      sums: { hi: space.readRows(hi, stride, rows, cols), lo: space.readRows(lo, stride, rows, cols) },
      sizes: space.readRows(hi + this.recentSizes - this.recent, stride, 1, cols),
    };
  }

  /** The high and the low parts, for another thread's `absorb`. */
  copyOut(): Float64Array[] {
    return [this.hi, this.lo].map((address) => this.space.f64.slice(address / 8, address / 8 + this.length));
  }

  absorb(parts: Float64Array[]): void {
    for (const part of parts) {
      this.space.f64.set(part, this.recent / 8);
      this.fold();
    }
  }
}
