// Roots, reciprocals, exponentials and logarithms of Reals. The last two are about as accurate as float64's.
#include "real.wgsl"

fn fromFloat(value: f32) -> Real {
  return normalized(floatParts(vec2u(0u, bitcast<u32>(value)), 8u));
}

fn withSign(value: Real, negative: bool) -> Real {
  return Real(value.mantissa, value.exponent, negative);
}

fn timesPowerOfTwo(value: Real, power: i32) -> Real {
  return Real(value.mantissa, value.exponent + power, value.negative);
}

// Whether |a| < |b|.
fn isSmaller(a: Real, b: Real) -> bool {
  return a.exponent < b.exponent || (a.exponent == b.exponent && isLess(a.mantissa, b.mantissa));
}

// The value, or if it is larger than the limit, the limit with the value's sign.
fn limited(value: Real, limit: Real) -> Real {
  if (isSmaller(value, limit)) { return value; }
  return withSign(limit, value.negative);
}

// 61 bits, found one at a time.
fn squareRoot(value: Real) -> Real {
  let odd = value.exponent & 1;
  var digits = scaled(value.mantissa, -odd);
  var rest = vec2u();
  var root = vec2u();
  for (var bit = 0; bit < 61; bit++) {
    rest = scaled(rest, 2) | vec2u(digits.y >> 30u, 0u);
    digits = scaled(digits, 2);
    let trial = scaled(root, 2) | vec2u(1u, 0u);
    let fits = !isLess(rest, trial);
    rest = select(rest, subtract(rest, trial), fits);
    root = scaled(root, 1) | vec2u(u32(fits), 0u);
  }
  return normalized(Real(root, (value.exponent + odd) / 2 - 29, false));
}

// For a positive value, likewise a bit at a time.
fn inverseOf(value: Real) -> Real {
  let divisor = scaled(value.mantissa, -1);
  var rest = vec2u(0u, 0x40000000u);
  var quotient = vec2u();
  for (var bit = 0; bit < 63; bit++) {
    let fits = !isLess(rest, divisor);
    rest = scaled(select(rest, subtract(rest, divisor), fits), 1);
    quotient = scaled(quotient, 1) | vec2u(u32(fits), 0u);
  }
  return normalized(Real(quotient, -125 - value.exponent, false));
}

// Taylor's series at x/2ᵏ, which is under 2⁻⁶, squared k times.
fn exponential(x: Real) -> Real {
  let halvings = max(x.exponent + 70, 0);
  var factor = timesPowerOfTwo(x, -halvings);
  // Horner's rule on 7! times the series keeps the coefficients whole.
  var sum = REAL_ONE;
  var coefficient = 1.0;
  for (var n = 7; n > 0; n--) {
    coefficient *= f32(n);
    sum = plus(times(sum, factor), fromFloat(coefficient));
  }
  factor = Real(vec2u(0x0d00d00du, 0xd00d00d0u), -76, false);
  for (var step = 0; step <= halvings; step++) {
    sum = times(sum, factor);
    factor = sum;
  }
  return sum;
}

// For a positive x: a guess in f32, and the series of the logarithm of what that leaves.
fn logarithm(x: Real) -> Real {
  let guess = fromFloat(0.69314718 * (log2(f32(x.mantissa.y) * 0x1p-31f) + f32(x.exponent + 63)));
  let left = minus(times(x, exponential(withSign(guess, !guess.negative))), REAL_ONE);
  // With `left` under 2⁻¹², f32 is enough for the term of third order.
  let rough = ldexp(f32(left.mantissa.y), max(left.exponent + 32, -100)) * select(1.0, -1.0, left.negative);
  let higher = plus(fromFloat(rough * (1.0 / 3.0 - rough / 4.0)), fromFloat(-0.5));
  return plus(guess, plus(left, times(times(left, left), higher)));
}
