/** Any typed array of numbers. */
export type NumericArray =
  | Float64Array
  | Float32Array
  | Int32Array
  | Uint32Array
  | Int16Array
  | Uint16Array
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | BigInt64Array
  | BigUint64Array;

/** A row-major matrix: entry (i, j) is `data[i * cols + j]`. */
export interface Matrix<Data extends NumericArray = NumericArray> {
  data: Data;
  rows: number;
  cols: number;
}

/** One value. A Date counts as its milliseconds; null and undefined are missing. */
export type Cell = number | bigint | boolean | Date | null | undefined;

/** One column. */
export type VectorInput = NumericArray | readonly Cell[];

/** Several columns: a Matrix, or an array of rows. */
export type RowsInput = Matrix | readonly VectorInput[];

export type MatrixInput = RowsInput | VectorInput;
