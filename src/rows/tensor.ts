// A Matrix, and the tensors of ONNX Runtime, Transformers.js, npyjs and ndarray, behind one shape.
import { GramianError, showValue } from '../base/errors.js';
import type { Column } from './columns.js';
import { halvesAt } from './halves.js';
import { isList, isTyped } from './table.js';

/** Row-major values. */
export interface Block {
  readonly data: ArrayLike<unknown>;
  readonly rows: number;
  readonly cols: number;
  /** Whether it has one axis. */
  readonly flat: boolean;
  /** Set if `data` holds the bits of float16 values. */
  readonly halves?: boolean;
}

type Fields = Record<string, unknown> & { readonly data: ArrayLike<unknown> };

/** All that is read of a Matrix or a tensor. */
export const TENSOR_FIELDS = 'data rows cols dims shape type dtype stride strides order fortranOrder'.split(' ');

const isCount = (value: unknown) => Number.isInteger(value) && (value as number) >= 0;
const product = (sizes: readonly number[]) => sizes.reduce((all, size) => all * size, 1);

function axesOf({ dims, shape }: Fields): number[] | undefined {
  const axes = dims ?? shape;
  return isList(axes) && axes.length <= 8 ? Array.from(axes, Number) : undefined;
}

/** Whether a value is meant as a Matrix or a tensor, and not as a table that has a column named `data`. */
export function isTensor(value: unknown): value is Fields {
  const fields = value as Fields | null | undefined;
  if (typeof fields !== 'object' || !fields || !isList(fields.data)) return false;
  const axes = axesOf(fields);
  if (!axes) return typeof fields.rows === 'number' || typeof fields.cols === 'number';
  return axes.every(isCount) && (axes.length !== fields.data.length || product(axes) === fields.data.length);
}

function isRowMajor({ stride, strides, order, fortranOrder }: Fields, [rows, cols = 1]: readonly number[]): boolean {
  const byColumns = fortranOrder || order === 'F' || order === 'column-major';
  const [byRow = cols, byColumn = 1] = (stride ?? strides ?? (byColumns ? [1, rows] : [])) as number[];
  return (rows === 1 || byRow === cols) && (cols === 1 || byColumn === 1);
}

export function blockOf(name: string, tensor: Fields): Block {
  const { data } = tensor;
  const axes = axesOf(tensor);
  const [rows, cols] = (axes ? [axes[0], axes[1] ?? 1] : [tensor.rows, tensor.cols]) as number[];
  const refuse = (message: string) => new GramianError('SHAPE', `${name}${message}`);
  if (axes && axes.length !== 1 && axes.length !== 2)
    throw refuse(` has the shape [${axes.join(', ')}]. Reshape it to two axes, with a row for each observation.`);
  if (!isCount(rows) || !isCount(cols) || rows * cols !== data.length)
    throw refuse(`.data has ${data.length} values, but rows is ${showValue(rows)} and cols is ${showValue(cols)}.`);
  if (axes && !isRowMajor(tensor, axes)) throw refuse(' does not lie row by row. Pass a copy that does.');
  // Floats for which JavaScript has no array come as their bits, in one of integers.
  const type = String(tensor.type ?? tensor.dtype);
  const isBits = /float|^[<=|]?b?fp?\d/i.test(type) && /int/i.test((data as Uint8Array)[Symbol.toStringTag]);
  const halves = isBits && data instanceof Uint16Array && /^(float16|fp?16|[<=]?f2)$/i.test(type);
  if (isBits && !halves) throw refuse(` holds the bits of ${showValue(type)} values. Convert it to float32.`);
  return { data, rows, cols, flat: axes?.length === 1, halves };
}

/** A column that holds a vector for each row, or a number if the block is flat. */
export function blockColumn({ data, rows, cols, flat, halves }: Block): Column {
  const valuesAt = (row: number) => {
    const [start, end] = [row * cols, (row + 1) * cols];
    if (halves) return halvesAt(data as Uint16Array, start, end);
    return isTyped(data) ? data.subarray(start, end) : (data as unknown[]).slice(start, end);
  };
  if (flat) return { at: halves ? (row) => valuesAt(row)[0] : (row) => data[row] };
  if (halves) return { at: valuesAt, vectorsAt: () => ({ first: 0, end: rows, values: data as Uint16Array, halves }) };
  return { at: valuesAt, contiguous: isTyped(data) ? data : undefined };
}
