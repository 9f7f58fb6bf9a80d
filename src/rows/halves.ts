// Float16, for the runtimes that have no Float16Array.

let valuesByBits: Float32Array | undefined;

function halfOf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const finite = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
  const size = exponent < 31 ? finite : fraction ? Number.NaN : Number.POSITIVE_INFINITY;
  return bits >> 15 ? -size : size;
}

/** The float16 values whose bits lie from `start` up to `end`. A plain array is the quickest to make. */
export function fromHalves(bits: Uint16Array, start: number, end: number): number[] {
  valuesByBits ??= new Float32Array(2 ** 16).map((_, each) => halfOf(each));
  const values = new Array<number>(end - start);
  for (let at = start; at < end; at++) values[at - start] = valuesByBits[bits[at]];
  return values;
}
