// Floating-point numbers with 64-bit mantissas, in integer arithmetic. They hold any float64 exactly, and give the
// same bits on every GPU. A sum or a product is truncated, by at most 2⁻⁶⁰ of its size.
#include "fixed48.wgsl"

// ±mantissa·2^exponent. The mantissa has its top bit set, or is 0 with an exponent below all others.
struct Real { mantissa: vec2u, exponent: i32, negative: bool }

const REAL_ZERO = Real(vec2u(), -5000, false);
const REAL_ONE = Real(vec2u(0u, 0x80000000u), -63, false);

fn isZero(value: Real) -> bool {
  return value.mantissa.y == 0u;
}

fn isLess(a: vec2u, b: vec2u) -> bool {
  return a.y < b.y || (a.y == b.y && a.x < b.x);
}

// a·2^bits, less whatever falls off either end.
fn scaled(a: vec2u, bits: i32) -> vec2u {
  let part = u32(bits & 31);
  let words = vec3u(a.x << part, (a.y << part) | ((a.x >> 1u) >> (31u - part)), (a.y >> 1u) >> (31u - part));
  let left = select(words.xy, vec2u(0u, words.x), bits >= 32);
  let right = select(words.yz, vec2u(words.z, 0u), bits < -32);
  return select(select(left, right, bits < 0), vec2u(), abs(bits) > 63);
}

// Takes a Real whose mantissa may lack its top bit.
fn normalized(value: Real) -> Real {
  let short = value.mantissa.y == 0u;
  let words = select(value.mantissa, vec2u(0u, value.mantissa.x), short);
  if (words.y == 0u) { return REAL_ZERO; }
  let gap = countLeadingZeros(words.y);
  let mantissa = vec2u(words.x << gap, (words.y << gap) | ((words.x >> 1u) >> (31u - gap)));
  return Real(mantissa, value.exponent - i32(gap) - select(0, 32, short), value.negative);
}

// value/2^unit as a signed integer, truncated, and wrapped round if it is too large.
fn inUnits(value: Real, unit: i32) -> vec2u {
  return negateIf(scaled(value.mantissa, value.exponent - unit), value.negative);
}

fn plus(a: Real, b: Real) -> Real {
  let unit = max(a.exponent, b.exponent) + 2;
  let sum = add(inUnits(a, unit), inUnits(b, unit));
  return normalized(Real(magnitude(sum), unit, isNegative(sum)));
}

fn minus(a: Real, b: Real) -> Real {
  return plus(a, Real(b.mantissa, b.exponent, !b.negative));
}

// The high half of a 128-bit product, less at most 3.
fn highProduct(a: vec2u, b: vec2u) -> vec2u {
  return add(fullProduct(a.y, b.y), add(vec2u(fullProduct(a.y, b.x).y, 0u), vec2u(fullProduct(a.x, b.y).y, 0u)));
}

fn times(a: Real, b: Real) -> Real {
  return normalized(Real(highProduct(a.mantissa, b.mantissa), a.exponent + b.exponent + 64, a.negative != b.negative));
}

// An IEEE float of any size, whose sign is the top bit of the two words. The result is not yet normalized.
fn floatParts(bits: vec2u, exponentBits: u32) -> Real {
  let field = (bits.y << 1u) >> (32u - exponentBits);
  let high = (bits.y << exponentBits) | (bits.x >> (32u - exponentBits)) | select(0x80000000u, 0u, field == 0u);
  let exponent = i32(max(field, 1u)) - (1 << (exponentBits - 1u)) - 62;
  return Real(vec2u(bits.x << exponentBits, high), exponent, isNegative(bits));
}

fn fromDouble(bits: vec2u) -> Real {
  return normalized(floatParts(bits, 11u));
}

// The nearest number of 53 bits, with ties to even.
fn roundedToDouble(value: Real) -> Real {
  let raised = add(value.mantissa, vec2u(0x3ffu + ((value.mantissa.x >> 11u) & 1u), 0u));
  if (raised.y < value.mantissa.y) { return Real(REAL_ONE.mantissa, value.exponent + 1, value.negative); }
  return Real(vec2u(raised.x & 0xfffff800u, raised.y), value.exponent, value.negative);
}

// The bits of the nearest IEEE float, with ties to even.
fn toFloat(value: Real, fractionBits: i32, exponentBits: i32) -> vec2u {
  let sign = scaled(vec2u(u32(value.negative), 0u), fractionBits + exponentBits);
  let infinite = (1 << u32(exponentBits)) - 1;
  let field = value.exponent + 63 + (infinite >> 1u);
  if (field >= infinite) { return sign | scaled(vec2u(u32(infinite), 0u), fractionBits); }
  let dropped = 63 - fractionBits + max(1 - field, 0);
  let kept = scaled(value.mantissa, -dropped);
  let up = isLess(REAL_ONE.mantissa, scaled(value.mantissa, 64 - dropped) | vec2u(kept.x & 1u, 0u));
  // The leading bit of the mantissa adds the last 1 to the field.
  return sign | add(add(kept, vec2u(u32(up), 0u)), scaled(vec2u(u32(max(field - 1, 0)), 0u), fractionBits));
}

fn toDouble(value: Real) -> vec2u {
  return toFloat(value, 52, 11);
}

// A peak is a size in one word that sorts as sizes do: 12 bits of exponent and 20 of fraction, rounded up.
fn peakOf(value: Real) -> u32 {
  if (isZero(value)) { return 0u; }
  let exponent = u32(clamp(value.exponent + 63 + 2047, 1, 4093));
  let rest = value.mantissa.x | (value.mantissa.y << 21u);
  return (exponent << 20u) + ((value.mantissa.y >> 11u) & 0xfffffu) + u32(rest != 0u);
}

// The least power of two in whose units the peak is under 0x7f000000, which four signed bytes can spell.
fn unitOf(peak: u32) -> i32 {
  return i32((peak + 0x4000u) >> 20u) - 2047 - 30;
}

// The words of a value in fixed point. One word is rounded at random, which is unbiased even when the same value
// comes again and again. The second of two holds what the first leaves, times 2³⁰.
fn toWords(value: Real, unit: i32, words: u32, random: u32) -> vec2u {
  let rounded = add(inUnits(value, unit - 32), vec2u(select(2u, random, words == 1u), 0u));
  return vec2u(rounded.y, rounded.x >> 2u);
}

fn packReal(value: Real) -> vec4u {
  return vec4u(value.mantissa, bitcast<u32>(value.exponent), u32(value.negative));
}

fn unpackReal(words: vec4u) -> Real {
  return Real(words.xy, bitcast<i32>(words.z), words.w == 1u);
}
