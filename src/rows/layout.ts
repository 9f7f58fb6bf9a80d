// Where a table's values lie in memory, so that a GPU can be sent those bytes as they are.
import type { Column } from './columns.js';
import type { NumericArray } from './matrix.js';
import type { ColumnFacts, DeviceRows } from './on-device.js';
import type { Table } from './table.js';

/** Values that the host converts at a time, so that they are still in cache when they are sent. */
const CONVERTED_VALUES = 2 ** 16;

/** Row-major values of one type. They must not change while a call lasts, since it sends them only once. */
export interface Section {
  readonly rows: number;
  readonly cols: number;
  /** An array of the values' type. */
  readonly like: NumericArray;
  /** Some rows, in turn. A piece is good until the next is asked for, and only the last may end inside a word. */
  pieces(first: number, count: number): Iterable<NumericArray>;
  /** Present if `upload` made the section: the number in it that stands for a level. */
  codeOf?(level: string): number;
  /** Present if `upload` has put the values on a GPU. */
  resident?: { readonly store: DeviceRows; readonly facts: readonly ColumnFacts[] };
}

export interface Place {
  readonly section: Section;
  readonly index: number;
  /** If present, the column is 1 where the section's has this value, and otherwise 0. NaN matches nothing. */
  readonly level?: number;
}

export interface Layout {
  /** One for each column. */
  readonly places: readonly Place[];
  /** Row i is row `firstRow + i` of the sections, or with an order, row `firstRow + order[i]`. */
  readonly firstRow: number;
  readonly order?: ArrayLike<number>;
  /** Present if one `upload` has put all the sections on a GPU. */
  readonly resident?: DeviceRows;
}

export function typedSection(values: NumericArray, cols: number): Section {
  const pieces = (first: number, count: number) => [values.subarray(first * cols, (first + count) * cols)];
  return { rows: values.length / cols, cols, like: values, pieces };
}

/** For values that the host must first turn into float64, or float32 where that holds them. */
export function convertedSection(
  { rows, cols, copyRows }: Pick<Table, 'rows' | 'cols' | 'copyRows'>,
  Type: Float64ArrayConstructor | Float32ArrayConstructor = Float64Array,
): Section {
  const step = Math.ceil(CONVERTED_VALUES / cols);
  function* pieces(first: number, count: number) {
    const values = new Type(Math.min(step, count) * cols) as Float64Array;
    for (let done = 0; done < count; done += step) {
      const size = Math.min(step, count - done);
      copyRows(first + done, size, values, 0);
      yield values.subarray(0, size * cols);
    }
  }
  return { rows, cols, like: new Type(0), pieces };
}

/** Undefined unless all of the column lies in typed arrays of one type. Vectors must all have the `length` given. */
export function columnSection(column: Column, rows: number, length?: number): Section | undefined {
  const [stretchAt, cols] = length ? [column.vectorsAt, length] : [column.stretchAt, 1];
  const like = rows > 0 && (stretchAt?.(0).values as NumericArray | undefined);
  if (!like || !stretchAt) return undefined;
  for (let row = 0; row < rows; row = stretchAt(row).end) {
    const { first, end, values, halves } = stretchAt(row);
    const unaligned = row > 0 && like.BYTES_PER_ELEMENT < 4;
    if (unaligned || halves || values?.constructor !== like.constructor) return undefined;
    if (length && values.length !== (end - first) * length) return undefined;
  }
  const pieces = function* (start: number, count: number) {
    for (let row = start; row < start + count; ) {
      const { first, end, values } = stretchAt(row);
      const until = Math.min(end, start + count);
      yield (values as NumericArray).subarray((row - first) * cols, (until - first) * cols);
      row = until;
    }
  };
  return { rows, cols, like, pieces };
}

export function placesIn(section: Section): Place[] {
  return Array.from({ length: section.cols }, (_, index) => ({ section, index }));
}

export function layoutFrom(places: readonly Place[]): Layout {
  const store = places[0]?.section.resident?.store;
  const whole = places.every(({ section }) => section.resident?.store === store);
  return { places, firstRow: 0, resident: whole ? store : undefined };
}

/** Works a layout out when it is first asked for. A call knows the rows that it has sent by their sections. */
export function lazyLayout(places: () => readonly Place[]): () => Layout {
  let layout: Layout | undefined;
  return () => {
    layout ??= layoutFrom(places());
    return layout;
  };
}

const ownLayouts = new WeakMap<Table['copyRows'], Layout>();

/** The table as one section: its array if it has one, and otherwise what `copyRows` gives. */
export function ownLayout(table: Table): Layout {
  const { data, cols, copyRows } = table;
  const layout =
    ownLayouts.get(copyRows) ?? layoutFrom(placesIn(data ? typedSection(data, cols) : convertedSection(table)));
  ownLayouts.set(copyRows, layout);
  return layout;
}

export function layoutOf(table: Table): Layout {
  return table.layout?.() ?? ownLayout(table);
}

/** Whether `copyRows` loses nothing in a Float32Array. */
export function fitsFloat32(table: Table): boolean {
  if (table.data) return table.data instanceof Float32Array;
  return !!table.layout?.()?.places.every(({ section }) => section.like instanceof Float32Array);
}

/** For other columns of the same rows as a table's. */
export function derivedLayout(table: Table, places: () => readonly Place[]): () => Layout {
  const columns = lazyLayout(places);
  return () => ({ ...layoutOf(table), places: columns().places });
}

/** The layout of some of a table's rows. */
export function layoutOfRows(table: Table, firstRow: number, order?: ArrayLike<number>): Layout | undefined {
  const whole = layoutOf(table);
  return whole.order ? undefined : { ...whole, firstRow: whole.firstRow + firstRow, order };
}
