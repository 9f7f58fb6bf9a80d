// Cells that hold a vector, whichever library made them.
import { arrowColumn, isArrowVector } from './arrow.js';
import { isList } from './table.js';
import { blockColumn, blockOf, isTensor } from './tensor.js';

/** The values of a list, an Arrow vector or a tensor of one row. Undefined for any other cell. */
export function valuesOfCell(cell: unknown): ArrayLike<unknown> | undefined {
  if (isList(cell)) return cell;
  if (isArrowVector(cell)) {
    const column = arrowColumn(cell);
    const { end, values } = (cell.length > 0 && column.stretchAt?.(0)) || {};
    if (values && end === cell.length) return (values as Float64Array).subarray(0, end);
    return Array.from({ length: cell.length }, (_, k) => column.at(k));
  }
  if (!isTensor(cell)) return undefined;
  const block = blockOf('A vector', cell);
  if (!block.flat && block.rows !== 1) return undefined;
  return blockColumn({ ...block, rows: 1, cols: block.data.length, flat: false }).at(0) as ArrayLike<unknown>;
}

export function copyOfList(list: ArrayLike<unknown>): ArrayLike<unknown> {
  // A Node Buffer's own slice shares its memory.
  return Array.isArray(list) ? list.slice() : Uint8Array.prototype.slice.call(list);
}
