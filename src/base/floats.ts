// A typed array with a buffer of its own takes about a microsecond to make, and a small fit needs a hundred.
// So small arrays are cut from a shared buffer, and results are given buffers of their own on the way out.

const POOL_VALUES = 4096;
const LARGEST_POOLED = 512;

let pool: ArrayBuffer;
let used = POOL_VALUES;

/** Zeros, which may share their buffer with other arrays. */
export function floats(length: number): Float64Array {
  if (length > LARGEST_POOLED) return new Float64Array(length);
  if (used + length >= POOL_VALUES) {
    pool = new ArrayBuffer(POOL_VALUES * 8);
    used = 0;
  }
  const values = new Float64Array(pool, used * 8, length);
  // Its own length is a whole number, so no caller's slip can make later arrays overlap.
  used += values.length;
  return values;
}

export function tabulate(length: number, valueAt: (index: number) => number): Float64Array {
  const values = floats(length);
  for (let index = 0; index < length; index++) values[index] = valueAt(index);
  return values;
}

export function copyOf(values: Float64Array, start = 0, length = values.length - start): Float64Array {
  if (length > LARGEST_POOLED) return values.slice(start, start + length);
  const copy = floats(length);
  for (let index = 0; index < length; index++) copy[index] = values[start + index];
  return copy;
}

/**
 * Gives every array within a result a buffer of its own, in place. Otherwise cloning or transferring the result
 * would carry other computations' numbers with it.
 */
export function detached<Result extends object>(result: Result): Result {
  for (const key in result) {
    const value = result[key];
    if (value instanceof Float64Array) {
      // Asking a tiny array for its buffer makes the engine allocate one, which costs more than a copy.
      if (value.length <= 8 || value.byteLength !== value.buffer.byteLength)
        result[key] = new Float64Array(value) as typeof value;
    } else if (typeof value === 'object' && value !== null && !Array.isArray(value)) detached(value);
  }
  return result;
}
