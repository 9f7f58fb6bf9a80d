interface Grid {
  data: ArrayLike<number>;
  rows: number;
  cols: number;
}

export function range<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index));
}

export function linspace(first: number, last: number, length: number): number[] {
  return range(length, (index) => first + ((last - first) * index) / (length - 1));
}

export function asColumn(values: number[]): number[][] {
  return values.map((value) => [value]);
}

export function columnOf(rows: number[][], index: number): number[] {
  return rows.map((row) => row[index]);
}

export function toMatrix(rows: number[][]): { data: Float64Array; rows: number; cols: number } {
  return { data: Float64Array.from(rows.flat()), rows: rows.length, cols: rows[0].length };
}

export function toRows({ data, rows, cols }: Grid): number[][] {
  return range(rows, (i) => range(cols, (j) => data[i * cols + j]));
}

export function dot(a: number[], b: ArrayLike<number>): number {
  return a.reduce((total, value, index) => total + value * b[index], 0);
}

/** +1 or −1, as k AND j has an even or odd number of set bits. Over a power of two of rows these are orthogonal. */
export function walsh(k: number, j: number): number {
  let sign = 1;
  for (let bits = k & j; bits; bits &= bits - 1) sign = -sign;
  return sign;
}
