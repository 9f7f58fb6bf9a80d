// Plain data to JSON values and back. What JSON lacks becomes an object with one key, which starts with `$`.
import base64 from 'base64-js';
import { GramianError, showValue } from '../base/errors.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

const ARRAY_TYPES = { $float64: Float64Array, $int32: Int32Array, $uint32: Uint32Array, $uint8: Uint8Array };
const SPECIAL_NUMBERS = ['-0', 'NaN', 'Infinity', '-Infinity'];
/** In base64 this nearly fills the longest string that V8 can hold. */
const MAX_BYTES = 384e6;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

function byteCount(value: unknown): number {
  if (ArrayBuffer.isView(value)) return value.byteLength;
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce((sum: number, part) => sum + byteCount(part), 0);
}

function encodeValue(value: unknown): Json {
  if (typeof value === 'number') {
    if (Object.is(value, -0)) return { $number: '-0' };
    return Number.isFinite(value) ? value : { $number: String(value) };
  }
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (Array.isArray(value)) return value.map(encodeValue);
  if (isRecord(value)) {
    // Doubling a leading `$` keeps a column's name from passing for a tag.
    const entries = Object.entries(value).filter(([, part]) => part !== undefined);
    return Object.fromEntries(entries.map(([key, part]) => [key[0] === '$' ? `$${key}` : key, encodeValue(part)]));
  }
  for (const [tag, type] of Object.entries(ARRAY_TYPES)) {
    // The host is little-endian, as the WebAssembly kernels also assume.
    if (value instanceof type) {
      return { [tag]: base64.fromByteArray(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) };
    }
  }
  throw new GramianError('UNSUPPORTED', `save cannot write ${showValue(value)}, which was added to this result.`);
}

export function encode(value: unknown): Json {
  const bytes = byteCount(value);
  if (bytes <= MAX_BYTES) return encodeValue(value);
  const sizes = `${Math.ceil(bytes / 1e6)} MB of numbers, and the limit is ${MAX_BYTES / 1e6} MB`;
  throw new GramianError('TOO_WIDE', `This is too large to save: it has ${sizes}. Use fewer columns.`);
}

/** A tag that makes no sense is left as it is, and then fails the check of the structure. */
export function decode(json: unknown): unknown {
  if (Array.isArray(json)) return json.map(decode);
  if (!isRecord(json)) return json;
  const entries = Object.entries(json);
  const [tag, text] = entries[0] ?? [];
  if (entries.length === 1 && typeof text === 'string') {
    if (tag === '$number' && SPECIAL_NUMBERS.includes(text)) return Number(text);
    if (Object.hasOwn(ARRAY_TYPES, tag) && text.length % 4 === 0) {
      const type = ARRAY_TYPES[tag as keyof typeof ARRAY_TYPES];
      const buffer = base64.toByteArray(text).buffer as ArrayBuffer;
      if (buffer.byteLength % type.BYTES_PER_ELEMENT === 0) return new type(buffer);
    }
  }
  return Object.fromEntries(entries.map(([key, part]) => [key.replace(/^\$\$/, '$'), decode(part)]));
}
