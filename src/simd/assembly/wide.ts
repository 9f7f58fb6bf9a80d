// Error-free transformations on two float64 lanes. A wide number is the unevaluated sum hi + lo.

/** (a + b) − sum exactly, where sum is the rounded a + b. */
@inline
export function sumError(a: v128, b: v128, sum: v128): v128 {
  const part = f64x2.sub(sum, a);
  return f64x2.add(f64x2.sub(a, f64x2.sub(sum, part)), f64x2.sub(b, part));
}

@inline
function upperHalf(a: v128): v128 {
  const spread = f64x2.mul(a, f64x2.splat(134217729));
  return f64x2.sub(spread, f64x2.sub(spread, a));
}

/** (a + aLo)(b + bLo) − product, to second order, where product is the rounded a·b. */
@inline
export function productError(a: v128, aLo: v128, b: v128, bLo: v128, product: v128): v128 {
  const a1 = upperHalf(a), a2 = f64x2.sub(a, a1);
  const b1 = upperHalf(b), b2 = f64x2.sub(b, b1);
  let error = f64x2.sub(f64x2.mul(a1, b1), product);
  error = f64x2.add(f64x2.add(f64x2.add(error, f64x2.mul(a1, b2)), f64x2.mul(a2, b1)), f64x2.mul(a2, b2));
  return f64x2.add(error, f64x2.add(f64x2.mul(a, bLo), f64x2.mul(aLo, b)));
}

/** (a + aLo)/(b + bLo) − quotient, where quotient is the rounded a/b. */
@inline
export function quotientError(a: v128, aLo: v128, b: v128, bLo: v128, quotient: v128): v128 {
  const back = f64x2.mul(quotient, b);
  const missed = f64x2.sub(f64x2.sub(a, back), productError(quotient, f64x2.splat(0), b, bLo, back));
  return f64x2.div(f64x2.add(missed, aLo), b);
}

/** Stores hi + lo so that the low part is under half a unit in the last place of the high one. */
@inline
export function storeWide(hiAt: usize, loAt: usize, hi: v128, lo: v128): void {
  const sum = f64x2.add(hi, lo);
  v128.store(hiAt, sum);
  v128.store(loAt, sumError(hi, lo, sum));
}

@inline
export function laneSum(values: v128): f64 {
  return f64x2.extract_lane(values, 0) + f64x2.extract_lane(values, 1);
}
