// The little that apache-arrow, flechette and DuckDB-Wasm's results have in common, so that none is imported.
import type { Column } from './columns.js';
import type { ArrowTable } from './matrix.js';

/** Type ids of the Arrow format. */
const [INT, FLOAT, DECIMAL] = [2, 3, 7];
const HALF_PRECISION = 0;

interface ArrowVector {
  readonly length: number;
  readonly type: { readonly typeId: number; readonly precision?: number; readonly scale?: number };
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

/** A decimal is an integer and a scale. flechette applies the scale unless told not to, and apache-arrow never does. */
function decimalColumn(vector: ArrowVector): Column {
  const numbersAreScaled = vector.data.every((chunk) => chunk.constructor.name !== 'DirectBatch');
  return {
    at(row) {
      const cell = vector.get(row);
      if (cell === null || cell === undefined || (typeof cell === 'number' && numbersAreScaled)) return cell;
      return Number(`${cell}e${-(vector.type.scale ?? 0)}`);
    },
  };
}

export function arrowColumn(vector: ArrowVector): Column {
  const { type, data } = vector;
  if (type.typeId === DECIMAL) return decimalColumn(vector);
  const at = (row: number) => vector.get(row);
  // Only these types' buffers hold their values as they stand. Timestamps, for one, have a unit.
  if (type.typeId !== INT && !(type.typeId === FLOAT && type.precision !== HALF_PRECISION)) return { at };
  let [index, first] = [0, 0];
  return {
    at,
    copyNumbers(start, count, into, to, step) {
      for (let row = start; row < start + count; ) {
        while (row < first) first -= data[--index].length;
        while (row >= first + data[index].length) first += data[index++].length;
        const { values, length, nullCount } = data[index];
        if (nullCount > 0) return false;
        const end = Math.min(start + count, first + length);
        for (let from = row - first; row < end; row++, to += step) into[to] = Number(values[from++]);
      }
      return true;
    },
  };
}
