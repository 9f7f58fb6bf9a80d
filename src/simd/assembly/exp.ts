// 2⁻ᵗ for t ≥ 0 on two lanes, in float64 and as a wide number. Results under 2⁻⁹⁶⁰ are 0.
import { productError, sumError } from './wide';

const LIMIT: f64 = 960;
/** Adding 1.5·2⁵² rounds to an integer and leaves it in the low bits. */
const ROUNDER: f64 = 6755399441055744;
const LN2_LO: f64 = 2.3190468138462996e-17;

/** The low part of the last wide result. */
export let exp2Lo = f64x2.splat(0);

@inline
function horner(sum: v128, x: v128, coefficient: f64): v128 {
  return f64x2.add(f64x2.mul(sum, x), f64x2.splat(coefficient));
}

/** 2^−⌊steps/256⌋, or 0 past the limit. */
@inline
function wholePower(steps: v128, t: v128): v128 {
  const power = i64x2.sub(f64x2.splat(1), i64x2.shl(i64x2.shr_u(steps, 8), 52));
  return v128.and(power, f64x2.lt(t, f64x2.splat(LIMIT)));
}

/** `table` holds 2^(−j/256) for j under 256. */
@inline
function lookUp(table: usize, steps: v128): v128 {
  const first = v128.load64_zero(table + <usize>(i32x4.extract_lane(steps, 0) & 255) * 8);
  return v128.load64_lane(table + <usize>(i32x4.extract_lane(steps, 2) & 255) * 8, first, 1);
}

@inline
function nearestStep(t: v128): v128 {
  return horner(t, f64x2.splat(256), ROUNDER);
}

/** steps/256 − t, exactly. */
@inline
function overshoot(steps: v128, t: v128): v128 {
  return f64x2.sub(f64x2.mul(f64x2.sub(steps, f64x2.splat(ROUNDER)), f64x2.splat(1.0 / 256)), t);
}

@inline
export function exp2Negative(exponent: v128, table: usize): v128 {
  const t = f64x2.pmin(f64x2.splat(LIMIT), exponent);
  const steps = nearestStep(t);
  const r = f64x2.mul(overshoot(steps, t), f64x2.splat(Math.LN2));
  const series = f64x2.mul(horner(horner(horner(f64x2.splat(1.0 / 24), r, 1.0 / 6), r, 0.5), r, 1), r);
  const entry = lookUp(table, steps);
  return f64x2.mul(f64x2.add(entry, f64x2.mul(entry, series)), wholePower(steps, t));
}

/** Good to 1e-24. The low parts of the table follow its high parts. */
@inline
export function exp2NegativeWide(exponent: v128, exponentLo: v128, table: usize): v128 {
  const t = f64x2.pmin(f64x2.splat(LIMIT), exponent);
  const steps = nearestStep(t);
  const ahead = overshoot(steps, t), behind = v128.and(f64x2.neg(exponentLo), f64x2.lt(t, f64x2.splat(LIMIT)));
  const fraction = f64x2.add(ahead, behind);
  const r = f64x2.mul(fraction, f64x2.splat(Math.LN2));
  const rLo = productError(fraction, sumError(ahead, behind, fraction), f64x2.splat(Math.LN2), f64x2.splat(LN2_LO), r);
  const square = f64x2.mul(r, r), halfSquare = f64x2.mul(square, f64x2.splat(0.5));
  const tail = horner(horner(horner(horner(f64x2.splat(1.0 / 5040), r, 1.0 / 720), r, 1.0 / 120), r, 1.0 / 24), r, 1.0 / 6);
  const lead = f64x2.add(r, halfSquare), one = f64x2.splat(1), series = f64x2.add(one, lead);
  let small = f64x2.add(rLo, f64x2.mul(productError(r, rLo, r, rLo, square), f64x2.splat(0.5)));
  small = f64x2.add(small, f64x2.add(sumError(r, halfSquare, lead), sumError(one, lead, series)));
  small = f64x2.add(small, f64x2.mul(f64x2.mul(square, r), tail));
  const hi = f64x2.add(series, small), entry = lookUp(table, steps), product = f64x2.mul(hi, entry);
  const power = wholePower(steps, t);
  exp2Lo = f64x2.mul(productError(hi, sumError(series, small, hi), entry, lookUp(table + 2048, steps), product), power);
  return f64x2.mul(product, power);
}
