/** The largest relative error of one float64 rounding. */
export const EPSILON_64 = 2 ** -53;
/** Values that differ by no more than this share of their size are the same but for rounding. */
export const FEW_ROUNDINGS = 4 * EPSILON_64;
/** The largest relative error of one f32 rounding. */
export const EPSILON_32 = 2 ** -24;

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

export function clamp(value: number, least: number, greatest: number): number {
  return Math.max(least, Math.min(greatest, value));
}

const bits = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));

/** The greatest power of two that is at most `value`, a positive normal number. Scaling by it is exact. */
export function powerOfTwoBelow(value: number): number {
  bits.setFloat64(0, value);
  bits.setUint32(0, bits.getUint32(0) & 0x7ff00000);
  bits.setUint32(4, 0);
  return bits.getFloat64(0);
}

/** error / scale, where no error is fine even on a scale of 0, and an unknown error is never fine. */
export function relative(error: number, scale: number): number {
  const ratio = error === 0 ? 0 : error / scale;
  return Number.isNaN(ratio) ? Number.POSITIVE_INFINITY : ratio;
}

/** Seeded numbers with mean 0 and variance 1, uniformly distributed. */
export function randomSource(seed: number): () => number {
  let state = seed | 0;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) / 2147483648) * 1.7320508075688772;
  };
}
