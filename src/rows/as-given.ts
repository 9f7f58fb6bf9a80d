// A call's arguments count as they were when it was made, though it reads them later. What is small is copied.
// What is large is borrowed, and some of its cells are compared at the end, so that reusing it is an error.

import { GramianError } from '../base/errors.js';
import { copyOf } from '../base/floats.js';
import { roundUp } from '../base/numbers.js';
import { type ArrowVector, arrowColumn, buffersOf, isArrowTable, isArrowVector } from './arrow.js';
import type { ArrowTable, NumericArray } from './matrix.js';
import { downloadingIfNeeded, residentAccess } from './on-device.js';
import { sampleRow } from './subset.js';
import { copyPlainRows, isList, isStream, isTyped } from './table.js';
import { isTensor, TENSOR_FIELDS } from './tensor.js';
import { copyOfList } from './vectors.js';

/** For each argument. */
const COPIED_BYTES = 2 ** 20;
const WATCHED_CELLS = 1024;
/** About what an engine spends on a typed array beyond its values. */
const TYPED_ARRAY_BYTES = 200;
/** Rows, their fields, and the values of a field that is a vector. Whatever lies deeper is never read. */
const DEPTH = 3;

type Fields = Record<PropertyKey, unknown>;

function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null;
}

function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Judged by each list's first entry. Infinite for rows of some class, which a copy could not stand in for. */
function bytesOf(value: unknown, depth = DEPTH): number {
  if (!isObject(value) || depth === 0 || value instanceof Date) return 8;
  if (isTyped(value)) return value.byteLength + (depth < DEPTH ? TYPED_ARRAY_BYTES : 0);
  if (Array.isArray(value)) return value.length * bytesOf(value[0], depth - 1);
  if (!isPlain(value)) return depth === DEPTH - 1 ? Number.POSITIVE_INFINITY : 8;
  let bytes = 0;
  for (const key in value) bytes += bytesOf(value[key], depth - 1);
  return bytes;
}

/** Adds a holder, a key and its present value for each of about `cells` of a value's cells. */
function watch(value: unknown, cells: number, watched: unknown[], depth = DEPTH): void {
  if (!isObject(value) || depth === 0) return;
  const add = (key: PropertyKey, share: number) => {
    const cell = value[key];
    // A getter may make a new object each time, so only an object's contents are compared.
    if (isObject(cell)) watch(cell, share, watched, depth - 1);
    if (!isObject(cell) || Array.isArray(value)) watched.push(value, key, cell);
  };
  if (isList(value)) {
    const count = Math.min(value.length, Math.ceil(isObject(value[0]) ? cells / 8 : cells));
    for (let i = 0; i < count; i++) add(sampleRow(i, count, value.length), cells / count);
  } else for (const key in value) add(key, cells);
}

/** A new buffer would add a third to the time of a small fit, so one call at a time copies x and y to this. */
let spareBuffer: ArrayBuffer | undefined;
let spareIsLent = false;

/** Takes in the arguments of one call. */
class Intake {
  readonly borrowed: unknown[] = [];
  /** Bytes of the spare buffer that this call holds. */
  spareBytes = 0;
  private room = 0;
  /** The same for values in the rows' own lists, which the first row need not foretell. */
  private roomInRows = 0;

  argument(value: unknown): unknown {
    this.room = this.roomInRows = COPIED_BYTES;
    return this.inSpareBuffer(value) ?? this.take(value, DEPTH);
  }

  /** A copy of a typed array, a Matrix or an array of plain rows. No result keeps a reference to those. */
  private inSpareBuffer(value: unknown): unknown {
    if (isTyped(value)) {
      const at = this.reserve(value.byteLength);
      if (at === undefined) return undefined;
      const Kind = (value instanceof Uint8Array ? Uint8Array : value.constructor) as Float64ArrayConstructor;
      const copy = new Kind(spareBuffer as ArrayBuffer, at, value.length);
      copy.set(value as Float64Array);
      return copy;
    }
    if (Array.isArray(value)) {
      const [rows, cols] = [value.length, Array.isArray(value[0]) ? value[0].length : 0];
      const at = this.reserve(8 * rows * cols);
      if (at === undefined) return undefined;
      const data = new Float64Array(spareBuffer as ArrayBuffer, at, rows * cols);
      return copyPlainRows(value, cols, 0, rows, data, 0) === rows ? { data, rows, cols } : undefined;
    }
    const data = isTensor(value) && isPlain(value) && isTyped(value.data) && this.inSpareBuffer(value.data);
    return data ? { ...value, data } : undefined;
  }

  private reserve(bytes: number): number | undefined {
    const at = this.spareBytes;
    if (bytes === 0 || bytes > COPIED_BYTES || at + bytes > 2 * COPIED_BYTES || (spareIsLent && at === 0))
      return undefined;
    spareBuffer ??= new ArrayBuffer(2 * COPIED_BYTES);
    spareIsLent = true;
    this.spareBytes += roundUp(bytes, 16);
    return at;
  }

  private take(value: unknown, depth: number): unknown {
    if (!isObject(value) || depth === 0) return value;
    if (isList(value)) return this.fits(bytesOf(value), [value]) ? this.copied(value) : value;
    if (isArrowVector(value)) return this.arrowVector(value);
    if (isArrowTable(value)) return this.arrowTable(value);
    const plain = isPlain(value);
    if (!plain && !isTensor(value)) return value;
    // A basis is a fixed value already, and resident rows are a copy.
    if (typeof value.kind === 'string' || isStream(value) || residentAccess(value)) return value;
    const copy = plain ? { ...value } : Object.fromEntries(TENSOR_FIELDS.map((field) => [field, value[field]]));
    for (const key in copy) if (typeof copy[key] === 'object') copy[key] = this.take(copy[key], depth - 1);
    return copy;
  }

  private copied(value: unknown, depth = DEPTH): unknown {
    if (!isObject(value)) return value;
    if (isList(value)) {
      if (depth < DEPTH) this.roomInRows -= value.length;
      if (depth === DEPTH || this.roomInRows >= 0) return this.copiedList(value, depth);
      this.borrowed.push(value);
      return value;
    }
    if (value instanceof Date) return new Date(value);
    if (depth === 0 || !isPlain(value)) return value;
    const copy = { ...value };
    for (const key in copy) if (typeof copy[key] === 'object') copy[key] = this.copied(copy[key], depth - 1);
    return copy;
  }

  private copiedList(list: ArrayLike<unknown>, depth: number): unknown {
    if (list instanceof Float64Array) return copyOf(list);
    const copy = copyOfList(list) as unknown[];
    for (let i = 0; depth > 0 && Array.isArray(copy) && i < copy.length; i++)
      if (typeof copy[i] === 'object') copy[i] = this.copied(copy[i], depth - 1);
    return copy;
  }

  private fits(bytes: number, lists: readonly unknown[]): boolean {
    const fits = bytes <= this.room;
    if (fits) this.room -= bytes;
    else for (const list of lists) this.borrowed.push(list);
    return fits;
  }

  /** Arrow's data cannot be changed, except through the typed arrays that its numbers were made from. */
  private arrowVector(vector: ArrowVector): unknown {
    const buffers = buffersOf(vector);
    const bytes = buffers.reduce((sum, buffer) => sum + buffer.byteLength, 0);
    if (bytes === 0 || vector.length === 0 || !this.fits(bytes, buffers)) return vector;
    const column = arrowColumn(vector);
    const { values, end } = column.stretchAt?.(0) ?? {};
    if (values && end === vector.length) return this.copied((values as NumericArray).subarray(0, end));
    return Array.from({ length: vector.length }, (_, row) => this.copied(column.at(row)));
  }

  private arrowTable(table: ArrowTable): ArrowTable {
    const { numRows, schema } = table;
    const vectors = new Map(schema.fields.map(({ name }) => [name, this.take(table.getChild(name as never), 1)]));
    return { numRows, schema, getChild: (name) => vectors.get(name) };
  }
}

function watching<Result>(borrowed: readonly unknown[], work: () => Promise<Result>): Promise<Result> {
  const watched: unknown[] = [];
  for (const list of borrowed) watch(list, Math.max(WATCHED_CELLS / borrowed.length, 2), watched);
  const check = () => {
    for (let at = 0; at < watched.length; at += 3) {
      if (Object.is((watched[at] as Fields)[watched[at + 1] as PropertyKey], watched[at + 2])) continue;
      const rule = 'An input of over 1 MB is read in place, so await the call before you change it, or pass a copy';
      throw new GramianError('DIFFERENT_DATA', `An input changed while this call was reading it. ${rule}.`);
    }
  };
  return work().then(
    (result) => {
      check();
      return result;
    },
    (error: unknown) => {
      // The change is the cause of any fault that it brought. After an abort, though, the input is the caller's again.
      if (error instanceof GramianError || error instanceof TypeError) check();
      throw error;
    },
  );
}

/** Runs a public call on its data and options as they are now. Unless they start with a stream, it may start twice. */
export function asGiven<const Args extends readonly unknown[], Result>(
  args: Args,
  work: (args: Args) => Promise<Result>,
): Promise<Result> {
  const intake = new Intake();
  let running: Promise<Result>;
  try {
    const taken = args.map((each) => intake.argument(each)) as unknown as Args;
    const run = () => (isStream(args[0]) ? work(taken) : downloadingIfNeeded(() => work(taken)));
    running = intake.borrowed.length > 0 ? watching(intake.borrowed, run) : run();
  } catch (error) {
    running = Promise.reject(error);
  }
  if (intake.spareBytes === 0) return running;
  return running.finally(() => {
    spareIsLent = false;
  });
}
