// A column that decays, such as exp(−t) over sorted t, can be too small to square in one chunk of a stream, though
// the whole column is not. Those values count as 0, provided that the column is far larger somewhere else.
import type { Dataset } from './dataset.js';
import { cellError, type Table } from './table.js';

const TOO_SMALL = 1e-128;
export const FAR_LARGER = 1e-100;

function counts({ x, y, weights }: Dataset, row: number): boolean {
  const complete = (table?: Table) =>
    !table || !(table.data as Float64Array).subarray(row * table.cols, (row + 1) * table.cols).some(Number.isNaN);
  return (weights?.data?.[row] ?? 1) > 0 && complete(x) && complete(y);
}

export class VanishingColumns {
  /** For each column of x and then y: true once it has been large, and until then the error for a cleared value. */
  private readonly states: (true | Error | undefined)[] = [];

  /** Changes the chunk's own arrays. */
  clear(chunk: Dataset): void {
    let index = 0;
    for (const table of chunk.y ? [chunk.x, chunk.y] : [chunk.x])
      for (let column = 0; column < table.cols; column++) this.clearColumn(chunk, table, column, index++);
  }

  /** For the end of the stream. */
  check(): void {
    for (const state of this.states) if (state instanceof Error) throw state;
  }

  private clearColumn(chunk: Dataset, table: Table, column: number, index: number): void {
    const { rows, cols } = table;
    const values = table.data as Float64Array;
    let [largest, place] = [0, 0];
    for (let row = 0; row < rows && largest < FAR_LARGER; row++) {
      const size = Math.abs(values[row * cols + column]);
      if (size > largest && counts(chunk, row)) [largest, place] = [size, row];
    }
    if (largest >= FAR_LARGER) this.states[index] = true;
    if (largest === 0 || largest >= TOO_SMALL) return;
    const fault = `is only ${largest.toExponential(0)} in size. Rescale its column to between 1e-100 and 1e130.`;
    this.states[index] ??= cellError('OUT_OF_RANGE', table, place, column, fault);
    for (let at = column; at < values.length; at += cols) if (Math.abs(values[at]) < TOO_SMALL) values[at] = 0;
  }
}
