/** Rows that outlast a stream's first chunk, of 2¹⁶. */
export const LONG = 90_000;

export async function* each<T>(...batches: T[]) {
  yield* batches;
}

/** Batches of `{ x, y }` whose row k is `rowAt(k)`, with y last. All are written into the same two arrays. */
export async function* batchesOf(rows: number, size: number, rowAt: (k: number) => number[]) {
  const cols = rowAt(0).length - 1;
  const [data, y] = [new Float64Array(size * cols), new Float64Array(size)];
  for (let start = 0; start < rows; start += size) {
    const count = Math.min(size, rows - start);
    for (let i = 0; i < count; i++) {
      const row = rowAt(start + i);
      for (let j = 0; j < cols; j++) data[i * cols + j] = row[j];
      y[i] = row[cols];
    }
    yield { x: { data: data.subarray(0, count * cols), rows: count, cols }, y: y.subarray(0, count) };
  }
}

/** y = 2 + 3a − 5b ± 1. Neighbouring rows differ only in that sign, so least squares gives those numbers exactly. */
export function planeRow(k: number): number[] {
  const [a, b] = [(k >> 1) % 1000, 2000 + ((k >> 1) % 7)];
  return [a, b, 2 + 3 * a - 5 * b + (k & 1 ? 1 : -1)];
}
export const PLANE = [2, 3, -5];
