// The little that apache-arrow, flechette and DuckDB-Wasm's results have in common, so that none is imported.
import type { Column } from './columns.js';
import type { ArrowTable } from './matrix.js';

/** Type ids of the Arrow format. */
const [INT, FLOAT, DECIMAL] = [2, 3, 7];
const HALF_PRECISION = 0;

interface ArrowVector {
  readonly length: number;
  readonly type: {
    readonly typeId: number;
    readonly precision?: number;
    readonly scale?: number;
    readonly bitWidth?: number;
  };
  readonly data: readonly { readonly length: number; readonly nullCount: number; readonly values: Float64Array }[];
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
function chunkFinder({ data }: ArrowVector): (row: number) => [ArrowVector['data'][number], number] {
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

export function arrowColumn(vector: ArrowVector): Column {
  const { type } = vector;
  if (type.typeId === DECIMAL) return decimalColumn(vector);
  const at = (row: number) => vector.get(row);
  // Only these types' buffers hold their values as they stand. Timestamps, for one, have a unit.
  if (type.typeId !== INT && !(type.typeId === FLOAT && type.precision !== HALF_PRECISION)) return { at };
  const find = chunkFinder(vector);
  return {
    at,
    stretchAt(row) {
      const [{ values, length, nullCount }, first] = find(row);
      return { first, end: first + length, values: nullCount > 0 ? undefined : values };
    },
  };
}
