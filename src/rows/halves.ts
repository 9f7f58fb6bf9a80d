// Float16, for the runtimes that have no Float16Array.

let valuesByBits: Float32Array | undefined;

function halfOf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const finite = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
  const size = exponent < 31 ? finite : fraction ? Number.NaN : Number.POSITIVE_INFINITY;
  return bits >> 15 ? -size : size;
}

/** Writes the float16 values whose bits lie from `start` up to `end`. */
export function fromHalves<Values extends Float32Array | Float64Array>(
  bits: Uint16Array,
  start: number,
  end: number,
  into: Values,
  at = 0,
): Values {
  valuesByBits ??= new Float32Array(2 ** 16).map((_, each) => halfOf(each));
  const values = valuesByBits;
  for (let from = start; from < end; from++) into[at++] = values[bits[from]];
  return into;
}

/** The same in an array of their own. */
export const halvesAt = (bits: Uint16Array, start: number, end: number) =>
  fromHalves(bits, start, end, new Float32Array(end - start));
