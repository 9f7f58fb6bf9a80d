export type Floats = Float32Array | Float64Array;

/** Row-major. */
export interface Matrix<Data = Floats | Uint8Array> {
  data: Data;
  rows: number;
  cols: number;
}

export type Dense = Matrix<Float64Array>;

export function zeros(rows: number, cols: number): Dense {
  return { data: new Float64Array(rows * cols), rows, cols };
}

export function rowOf({ data, cols }: Dense, row: number): Float64Array {
  return data.subarray(row * cols, (row + 1) * cols);
}

/** A view of up to `count` rows. */
export function sliceRows({ data, rows, cols }: Dense, start: number, count: number): Dense {
  const end = Math.min(rows, start + count);
  return { data: data.subarray(start * cols, end * cols), rows: end - start, cols };
}

/** Moves four rows at a time, so that each visit to a cache line of the target writes four values. */
export function transposeInto(source: Floats, rows: number, cols: number, target: Floats): void {
  let i = 0;
  for (; i + 4 <= rows; i += 4) {
    for (let j = 0, from = i * cols, to = i; j < cols; j++, from++, to += rows) {
      target[to] = source[from];
      target[to + 1] = source[from + cols];
      target[to + 2] = source[from + 2 * cols];
      target[to + 3] = source[from + 3 * cols];
    }
  }
  for (; i < rows; i++) for (let j = 0; j < cols; j++) target[j * rows + i] = source[i * cols + j];
}

export function transposed({ data, rows, cols }: Dense, target = new Float64Array(data.length)): Dense {
  transposeInto(data, rows, cols, target);
  return { data: target, rows: cols, cols: rows };
}

/** Of `a` with as many values of `b`, from `b[from]` on. */
export function dot(a: Float64Array, b: ArrayLike<number>, from = 0): number {
  let sum = 0;
  let i = 0;
  // Four terms a step, so that the loop does not wait on each addition.
  for (; i + 4 <= a.length; i += 4) {
    const at = from + i;
    sum += a[i] * b[at] + a[i + 1] * b[at + 1] + (a[i + 2] * b[at + 2] + a[i + 3] * b[at + 3]);
  }
  for (; i < a.length; i++) sum += a[i] * b[from + i];
  return sum;
}

export function addScaled(target: Float64Array, factor: number, source: Float64Array): void {
  for (let i = 0; i < target.length; i++) target[i] += factor * source[i];
}

export function columnMeans({ data, rows, cols }: Matrix): Float64Array {
  const sums = new Float64Array(cols);
  let i = 0;
  for (; i + 4 <= rows; i += 4) {
    for (let j = 0, at = i * cols; j < cols; j++, at++) {
      sums[j] += data[at] + data[at + cols] + (data[at + 2 * cols] + data[at + 3 * cols]);
    }
  }
  for (; i < rows; i++) for (let j = 0; j < cols; j++) sums[j] += data[i * cols + j];
  return sums.map((sum) => sum / rows);
}

export function subtractFromRows({ data, rows, cols }: Dense, shift: Float64Array, scale = 1): Dense {
  const result = zeros(rows, cols);
  for (let i = 0, at = 0; i < rows; i++) {
    for (let j = 0; j < cols; j++, at++) result.data[at] = (data[at] - shift[j]) * scale;
  }
  return result;
}
