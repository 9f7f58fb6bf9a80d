// The little that apache-arrow, flechette and DuckDB-Wasm's results have in common, so that none is imported.
import type { Column, Stretch } from './columns.js';
import { halvesAt } from './halves.js';
import type { ArrowTable, NumericArray } from './matrix.js';

/** Type ids of the Arrow format. */
const [INT, FLOAT, DECIMAL, LIST, FIXED_SIZE_LIST, LARGE_LIST] = [2, 3, 7, 12, 16, 21];
const [TIME, DURATION] = [9, 18];
const HALF_PRECISION = 0;

interface ArrowType {
  readonly typeId: number;
  readonly precision?: number;
  readonly scale?: number;
  readonly bitWidth?: number;
  readonly unit?: number;
  readonly dictionary?: ArrowType;
  readonly children?: readonly { readonly type: ArrowType }[];
  /** Where a field has two names, the first is apache-arrow's and the second flechette's. */
  readonly listSize?: number;
  readonly stride?: number;
  readonly isOrdered?: boolean;
  readonly ordered?: boolean;
}

interface Chunk {
  readonly length: number;
  readonly nullCount: number;
  readonly values: Float64Array;
  readonly children?: readonly Chunk[];
  readonly valueOffsets?: NumericArray;
  readonly offsets?: NumericArray;
  readonly dictionary?: Iterable<unknown>;
}

export interface ArrowVector {
  readonly length: number;
  readonly type: ArrowType;
  readonly data: readonly Chunk[];
  get(row: number): unknown;
}

export function isArrowTable(value: object): value is ArrowTable {
  const table = value as ArrowTable;
  return typeof table.getChild === 'function' && Array.isArray(table.schema?.fields);
}

export function isArrowVector(value: unknown): value is ArrowVector {
  const vector = value as ArrowVector | undefined;
  return typeof vector?.get === 'function' && typeof vector.type?.typeId === 'number' && Array.isArray(vector.data);
}

/** Finds the chunk that holds a row, and its first row. Rows near the last one are found at once. */
function chunkFinder({ data }: ArrowVector): (row: number) => [Chunk, number] {
  let [index, first] = [0, 0];
  return (row) => {
    while (row < first) first -= data[--index].length;
    while (row >= first + data[index].length) first += data[index++].length;
    return [data[index], first];
  };
}

/** A decimal is an integer and a scale. flechette applies the scale unless told not to, and apache-arrow never does. */
function decimalColumn(vector: ArrowVector): Column {
  const { scale = 0, bitWidth } = vector.type;
  const find = chunkFinder(vector);
  return {
    at(row) {
      let cell = vector.get(row);
      if (cell === null || cell === undefined) return cell;
      if (bitWidth === 32) {
        // At this width a cell is a number whether or not it is scaled, so only the buffer can tell.
        const [{ values }, first] = find(row);
        cell = values[row - first] | 0;
      } else if (typeof cell === 'number') return cell;
      return Number(`${cell}e${-scale}`);
    },
  };
}

function isHalf({ typeId, precision }: ArrowType): boolean {
  return typeId === FLOAT && precision === HALF_PRECISION;
}

function isNumeric({ typeId }: ArrowType): boolean {
  return typeId === INT || typeId === FLOAT;
}

/** The type of a list's entries, if those are numbers. */
function entryTypeOf({ typeId, children }: ArrowType): ArrowType | undefined {
  const entry = [LIST, FIXED_SIZE_LIST, LARGE_LIST].includes(typeId) ? children?.[0].type : undefined;
  return entry && isNumeric(entry) ? entry : undefined;
}

/** The arrays that hold a vector's numbers, or those of its lists. */
export function buffersOf({ type, data }: ArrowVector): Float64Array[] {
  if (entryTypeOf(type)) return data.flatMap(({ children = [] }) => children.map(({ values }) => values));
  return isNumeric(type) ? data.map(({ values }) => values) : [];
}

/** Each list is a view of its chunk's buffer, which is far cheaper than the libraries' own object for it. */
function listsColumn(vector: ArrowVector, entry: ArrowType): Column {
  const { type, data } = vector;
  const size = type.typeId === FIXED_SIZE_LIST ? (type.listSize ?? type.stride) : undefined;
  const startOf = ({ valueOffsets, offsets }: Chunk, index: number) =>
    size === undefined ? Number((valueOffsets ?? offsets)?.[index]) : index * size;
  const entriesOf = (chunk: Chunk) => {
    const entries = chunk.children?.[0];
    return chunk.nullCount === 0 && entries?.nullCount === 0 ? entries.values : undefined;
  };
  const find = chunkFinder(vector);
  const at = (row: number) => {
    const [chunk, first] = find(row);
    const [entries, start, end] = [entriesOf(chunk), startOf(chunk, row - first), startOf(chunk, row - first + 1)];
    if (!entries) return vector.get(row);
    return isHalf(entry) ? halvesAt(entries as unknown as Uint16Array, start, end) : entries.subarray(start, end);
  };
  const evenValuesOf = (chunk: Chunk) => {
    const start = startOf(chunk, 0);
    const cols = startOf(chunk, 1) - start;
    for (let row = 2; size === undefined && row <= chunk.length; row++)
      if (startOf(chunk, row) !== start + row * cols) return undefined;
    return entriesOf(chunk)?.subarray(start, start + chunk.length * cols);
  };
  const stretches = new Map<number, Stretch>();
  const vectorsAt = (row: number) => {
    const [chunk, first] = find(row);
    if (!stretches.has(first))
      stretches.set(first, { first, end: first + chunk.length, values: evenValuesOf(chunk), halves: isHalf(entry) });
    return stretches.get(first) as Stretch;
  };
  return { at, vectorsAt, contiguous: data.length === 1 && !isHalf(entry) ? evenValuesOf(data[0]) : undefined };
}

/** The entries of an ordered dictionary of text. */
function orderOf({ type, data }: ArrowVector): string[] | undefined {
  if (!(type.isOrdered ?? type.ordered)) return undefined;
  const dictionaries = new Set(data.map(({ dictionary }) => dictionary ?? []));
  const entries = [...new Set([...dictionaries].flatMap((dictionary) => [...dictionary]))];
  return entries.filter((entry) => typeof entry === 'string');
}

/** The unit of a duration or a time of day, which is 1000 to this power in a second. */
export function timeUnitOf({ typeId, unit, dictionary }: ArrowType): number | undefined {
  return dictionary ? timeUnitOf(dictionary) : typeId === TIME || typeId === DURATION ? unit : undefined;
}

/** Tables differ in their unit, so every time is read in this one. */
export const toMilliseconds = (count: number, unit: number) => (unit === 0 ? count * 1000 : count / 1000 ** (unit - 1));

export function arrowColumn(vector: ArrowVector): Column {
  const { type } = vector;
  if (type.typeId === DECIMAL) return decimalColumn(vector);
  const entry = entryTypeOf(type);
  if (entry) return listsColumn(vector, entry);
  const at = (row: number) => vector.get(row);
  const unit = timeUnitOf(type);
  if (unit !== undefined) return { at: (row) => toMilliseconds(Number(at(row) ?? Number.NaN), unit) };
  // Only these types' buffers hold their values as they stand. Timestamps, for one, have a unit.
  if (!isNumeric(type) || isHalf(type)) return { at, order: orderOf(vector) };
  const find = chunkFinder(vector);
  return {
    at,
    stretchAt(row) {
      const [{ values, length, nullCount }, first] = find(row);
      return { first, end: first + length, values: nullCount > 0 ? undefined : values };
    },
  };
}
