// Fixed-point numbers in BigInt. They hold any float64 above 1e-369 exactly, and the square of 1e-130 to 120 digits.

/** The value times 2^POINT. Add, subtract and compare with the built-in operators. */
export type Real = bigint;

export const POINT = 1280n;
export const ONE: Real = 1n << POINT;

const bits = new DataView(new ArrayBuffer(8));

export function real(value: number): Real {
  if (!Number.isFinite(value)) throw new RangeError(`${value} has no exact value.`);
  bits.setFloat64(0, Math.abs(value));
  const word = bits.getBigUint64(0);
  const exponent = word >> 52n;
  const fraction = BigInt.asUintN(52, word);
  const magnitude = exponent ? (fraction | (1n << 52n)) << (exponent - 1075n + POINT) : fraction << (POINT - 1074n);
  return value < 0 ? -magnitude : magnitude;
}

export const abs = (a: Real): Real => (a < 0n ? -a : a);
export const max = (...values: Real[]): Real => values.reduce((a, b) => (a - b > 0n ? a : b));
export const mul = (a: Real, b: Real): Real => (a * b) >> POINT;
export const div = (a: Real, b: Real): Real => (a << POINT) / b;
export const sum = (terms: Real[]): Real => terms.reduce((total, term) => total + term, 0n);
export const dot = (a: Real[], b: Real[]): Real => a.reduce((total, term, i) => total + term * b[i], 0n) >> POINT;

/** The number of bits in the magnitude, rounded up to a multiple of four. */
export const bitLength = (a: bigint): number => 4 * abs(a).toString(16).length;

export function toNumber(a: Real): number {
  const dropped = Math.max(0, bitLength(a) - 128);
  const exponent = dropped - Number(POINT);
  // In two steps, since 2^exponent alone can underflow where the product does not.
  const half = Math.trunc(exponent / 2);
  return Number(a >> BigInt(dropped)) * 2 ** half * 2 ** (exponent - half);
}

export function sqrt(a: Real): Real {
  if (a <= 0n) return 0n;
  const square = a << POINT;
  let root = 1n << BigInt(bitLength(square) / 2);
  for (;;) {
    const next = (root + square / root) >> 1n;
    if (next >= root) return root;
    root = next;
  }
}

// Whole designs go through `exp`, so it works at a shorter length: about 45 digits survive.
const SHORT = 176n;
const SHORT_ONE = 1n << SHORT;
const HALVINGS = 12n;

/** ln 2 = Σ 1 / (k·2^k). */
const LN2 = sum(Array.from({ length: Number(SHORT) }, (_, i) => (SHORT_ONE >> BigInt(i + 1)) / BigInt(i + 1)));

/** e^a = 2^k · (e^(r / 2^HALVINGS))^(2^HALVINGS), where a = k·ln 2 + r. */
export function exp(a: Real): Real {
  const argument = a >> (POINT - SHORT);
  const k = argument / LN2;
  const reduced = (argument - k * LN2) >> HALVINGS;
  let result = SHORT_ONE;
  for (let n = 1n, term = reduced; term !== 0n; term = ((term * reduced) >> SHORT) / ++n) result += term;
  for (let i = 0n; i < HALVINGS; i++) result = (result * result) >> SHORT;
  return result << (POINT - SHORT + k);
}
