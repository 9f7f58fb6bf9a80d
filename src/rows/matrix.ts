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

/** A Float16Array, described loosely since older runtimes and typings have none. */
type HalfArray = ArrayLike<number> & { readonly [Symbol.toStringTag]: 'Float16Array' };

/** Row-major values with two axes, or one for a single column, as ONNX Runtime and Transformers.js give them. */
export type Tensor<Axes = readonly number[]> = { readonly data: NumericArray | HalfArray | readonly number[] } & (
  | { readonly dims: Axes }
  | { readonly shape: Axes }
);

/** One column of an Arrow table. */
export interface ArrowColumn {
  readonly length: number;
  readonly type: { readonly typeId: number };
  readonly data: readonly object[];
}

/** One column. */
export type VectorInput = NumericArray | HalfArray | readonly Cell[] | ArrowColumn | Tensor<readonly [number]>;

/** Several columns: a Matrix, a tensor, or an array of rows. */
export type RowsInput = Matrix | Tensor | readonly (VectorInput | Tensor | null | undefined)[];

export type MatrixInput = RowsInput | VectorInput;

/** An Arrow table or record batch, from apache-arrow, flechette or DuckDB-Wasm. */
export interface ArrowTable {
  readonly numRows: number;
  readonly schema: { readonly fields: readonly { readonly name: string }[] };
  getChild(name: never): unknown;
}

/** Rows that `upload` has made ready for many calls. It stands wherever what it was made from can. */
export interface Resident<Form extends 'vector' | 'matrix' | 'table' = 'vector' | 'matrix' | 'table'> {
  readonly form: Form;
  readonly rows: number;
  readonly cols: number;
  /** `'host'` if there is no GPU to use, if the rows do not fit on it, or if it was lost. Calls then stream them. */
  readonly location: 'gpu' | 'host';
  /** Brings rows that came from a GPUBuffer to the CPU, which fits and predictions do by themselves if they must. */
  download(): Promise<void>;
  /** Frees the rows. `using` calls it too. */
  dispose(): void;
}

/** Columns by name, each an array, an Arrow vector, or a Matrix or tensor of vectors. It is no list, stream or promise. */
// biome-ignore lint/suspicious/noExplicitAny: an interface fits an index signature only if that holds any.
export type ColumnRecord = Readonly<Record<string, any>> & {
  readonly [Symbol.iterator]?: never;
  readonly [Symbol.asyncIterator]?: never;
  readonly [Symbol.toStringTag]?: never;
  readonly [Symbol.hasInstance]?: never;
};

/** Named columns: an array of objects, a record of columns, or an Arrow table. Or any resident rows. */
export type TableInput = readonly object[] | ColumnRecord | ArrowTable | Resident;

/** Some rows of a stream. */
export type Batch = { x: MatrixInput | TableInput; y?: MatrixInput; weights?: VectorInput } | MatrixInput | TableInput;

/** Batches that can be read once. */
export type BatchStream<Each = Batch> = AsyncIterable<Each> | IterableIterator<Each> | ReadableStream<Each>;

/** A stream of batches, or a function that opens the same stream anew, which lets a hard fit read it twice. */
export type Batches<Each = Batch> =
  BatchStream<Each> | (() => BatchStream<Each> | Iterable<Each> | Promise<BatchStream<Each> | Iterable<Each>>);
