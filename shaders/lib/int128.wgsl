// Reads finished 96-bit totals as 128-bit two's-complement integers, least significant word first.
#include "real.wgsl"

// The bits that `sumOfProducts` has below the unit of a product. Those above hold a block of up to 2²² terms.
const FRACTION_BITS = 42;

@group(0) @binding(2) var<storage, read> totals: array<u32>;

fn add128(a: vec4u, b: vec4u) -> vec4u {
  let low = add(a.xy, b.xy);
  return vec4u(low, add(add(a.zw, b.zw), vec2u(u32(isLess(low, a.xy)), 0u)));
}

fn negate128If(a: vec4u, condition: bool) -> vec4u {
  return select(a, add128(~a, vec4u(1u, 0u, 0u, 0u)), condition);
}

fn movedUp(a: vec4u, words: i32) -> vec4u {
  let at = bitcast<vec4u>(vec4i(0, 1, 2, 3) - words);
  let picked = select(select(a.xxxx, a.yyyy, at == vec4u(1u)), select(a.zzzz, a.wwww, at == vec4u(3u)), at >= vec4u(2u));
  return select(vec4u(), picked, at < vec4u(4u));
}

// For a with no sign: a·2^bits, less whatever falls off either end.
fn shifted128(a: vec4u, bits: i32) -> vec4u {
  let part = vec4u(u32(bits & 31));
  return (movedUp(a, bits >> 5u) << part) | ((movedUp(a, (bits >> 5u) + 1) >> vec4u(1u)) >> (vec4u(31u) - part));
}

fn scaled128(a: vec4u, bits: i32) -> vec4u {
  let negative = isNegative(a.zw);
  return negate128If(shifted128(negate128If(a, negative), bits), negative);
}

fn totalAt(entry: u32, bits: i32) -> vec4u {
  let high = totals[entry + 2u * parameters.entries];
  return scaled128(vec4u(totals[entry], totals[entry + parameters.entries], high, 0u - (high >> 31u)), bits);
}

// `entries` has the totals of high·high, high·low, low·high and low·low words. Values of one word have only the first.
fn sumOfProducts(entries: vec4u) -> vec4u {
  let high = totalAt(entries.x, FRACTION_BITS);
  if (parameters.words == 1u) { return high; }
  let mixed = add128(totalAt(entries.y, FRACTION_BITS - 30), totalAt(entries.z, FRACTION_BITS - 30));
  return add128(add128(high, mixed), totalAt(entries.w, FRACTION_BITS - 60));
}

// The entries for row i and column j of a row-major matrix of totals that has `columns` values a row.
fn rowMajorEntries(i: u32, j: u32, columns: u32) -> vec4u {
  let words = parameters.words;
  return (i * words + vec4u(0u, 0u, 1u, 1u)) * columns * words + j * words + vec4u(0u, 1u, 0u, 1u);
}

// count·2^unit as its leading 53 bits, and what they leave.
fn split(count: vec4u, unit: i32) -> array<Real, 2> {
  let negative = isNegative(count.zw);
  let size = negate128If(count, negative);
  let zeros = countLeadingZeros(size);
  let gap = i32(select(select(96u + zeros.x, 64u + zeros.y, size.y != 0u), select(32u + zeros.z, zeros.w, size.w != 0u), any(size.zw != vec2u())));
  let leading = shifted128(size, gap).zw & vec2u(0xfffff800u, 0xffffffffu);
  let rest = shifted128(size, gap + 53).zw;
  return array(normalized(Real(leading, unit - gap + 64, negative)), normalized(Real(rest, unit - gap + 11, negative)));
}
