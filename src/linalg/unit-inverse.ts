import { paddedStride, type Workspace } from '../simd/workspace.js';

/** Rows that one product takes, and so the most zeros of the triangle that it multiplies in a column. */
const BAND = 64;

/** The inverse of a lower triangle with ones on its diagonal, which grows by a row at a time. */
export class UnitInverse {
  private count = 0;
  private readonly stride: number;
  private readonly rows: number;
  private readonly entries: number;
  private readonly result: number;

  constructor(
    private readonly space: Workspace,
    capacity: number,
  ) {
    this.stride = paddedStride(capacity);
    // The kernel also writes to the rows after the one that is wanted.
    [this.rows, this.entries, this.result] = [capacity, 1, 4].map((rows) => space.zeros(rows * this.stride));
  }

  /** Left of the diagonal, the inverse's next row if the triangle's has these entries. It lasts until the next call. */
  nextRow(entry: (k: number) => number): Float64Array {
    const { space, rows, entries, result, count } = this;
    const rowBytes = this.stride * 8;
    for (let k = 0; k < count; k++) space.f64[entries / 8 + k] = entry(k);
    space.clear(result, 4 * this.stride);
    for (let first = 0; first < count; first += BAND) {
      const [end, band] = [Math.min(first + BAND, count), rows + first * rowBytes];
      space.kernels.multiplyAddF64(
        entries + first * 8,
        0,
        8,
        band,
        rowBytes,
        result,
        rowBytes,
        1,
        end,
        end - first,
        -1,
      );
    }
    return space.f64.subarray(result / 8, result / 8 + count);
  }

  /** Adds the row that `nextRow` last gave. */
  keepRow(): void {
    const { f64: memory } = this.space;
    const start = this.rows / 8 + this.count * this.stride;
    memory.copyWithin(start, this.result / 8, this.result / 8 + this.count);
    memory[start + this.count++] = 1;
  }
}
