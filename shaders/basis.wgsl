// One block of Z = √weight·[φ(x) − shift | y | 1] in fixed point, for the kernel that follows in the pass.
// In:  records, one a row: the inputs' coordinates, the targets, 1, and the root weight, all as Fixed.
//      constants: each function's shift. Then for Gaussians and sigmoids, 256 powers 2^(−j/256) and the centres'
//      coordinates; for waves, the sizes of 10 terms of a sine's series, and each function's frequencies and phase.
// Out: z, row-major, `stride` quads a row. A thread writes one quad. A value is one word, or two, of which the
//      second holds what the first leaves, times 2³⁰.

struct Parameters {
  rows: u32, stride: u32, words: u32, inputs: u32, features: u32, width: u32, seed: u32,
  // Low bits that a basis function's value loses on its way to 32 bits. Other columns lose 18.
  featureDrop: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> records: array<vec2u>;
@group(0) @binding(2) var<storage, read> constants: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> z: array<vec4u>;

// The host sets one of these, or none if there are no functions to evaluate.
override chebyshev: bool = false;
override gaussians: bool = false;
override sigmoids: bool = false;
override waves: bool = false;

#include "lib/hash.wgsl"
#include "lib/fixed48.wgsl"

// 2⁻ᵗ for 0 ≤ t: a table entry, times the series of 2⁻ᶠ for the remaining f < 2⁻⁸, whose terms are (−f·ln 2)ᵏ/k!.
fn exp2Negative(t: Fixed) -> Fixed {
  let f = Fixed(t.x, t.y & 255u);
  var series = subtract(Fixed(0x846b8250u, 0xe35u), multiply(f, Fixed(0x556df74au, 0x276u)));
  series = subtract(Fixed(0x7bff058bu, 0x3d7fu), multiply(f, series));
  series = subtract(Fixed(0x17f7d1cfu, 0xb172u), multiply(f, series));
  series = subtract(ONE, multiply(f, series));
  return shiftRight(multiply(constants[parameters.features + ((t.y >> 8u) & 255u)], series), min(t.y >> 16u, 63u));
}

fn fromCenter(record: u32, index: u32, input: u32) -> Fixed {
  return subtract(records[record + input], constants[256u + parameters.features + index * parameters.inputs + input]);
}

fn gaussian(record: u32, index: u32) -> Fixed {
  var t = Fixed();
  for (var input = 0u; input < parameters.inputs; input++) {
    let gap = magnitude(fromCenter(record, index, input));
    t = add(t, multiply(gap, gap));
    // Past 2⁻⁴⁹ nothing is left, and the square may have overflowed.
    if (gap.y >= 7u * ONE.y || t.y >= 49u * ONE.y) { return Fixed(); }
  }
  return exp2Negative(t);
}

fn sigmoid(record: u32, index: u32) -> Fixed {
  let t = fromCenter(record, index, 0u);
  let upper = reciprocal(add(ONE, exp2Negative(magnitude(t))));
  return select(upper, subtract(ONE, upper), isNegative(t));
}

// With t the fraction of a turn, cos 2πt = sin(πz/2) for z = 4·|t − ½| − 1.
fn wave(record: u32, index: u32) -> Fixed {
  let first = parameters.features + 10u + index * (parameters.inputs + 1u);
  var turns = constants[first + parameters.inputs];
  for (var input = 0u; input < parameters.inputs; input++) {
    turns = add(turns, multiplySigned(records[record + input], constants[first + input]));
  }
  let gap = magnitude(subtract(Fixed(turns.x, turns.y & 0xffffu), Fixed(0u, 0x8000u)));
  let z = subtract(Fixed(gap.x << 2u, (gap.y << 2u) | (gap.x >> 30u)), ONE);
  let square = multiplySigned(z, z);
  var series = constants[parameters.features + 9u];
  for (var term = 9u; term > 0u; term--) {
    series = subtract(constants[parameters.features + term - 1u], multiply(square, series));
  }
  return multiplySigned(z, series);
}

fn twiceProductLess(a: Fixed, b: Fixed, c: Fixed) -> Fixed {
  return subtract(multiplySigned(add(a, a), b), c);
}

// Doubles its way to the degree, by T₂ₙ = 2Tₙ² − 1 and T₂ₙ₊₁ = 2TₙTₙ₊₁ − u.
fn chebyshevT(u: Fixed, degree: u32) -> Fixed {
  var current = ONE;
  var next = u;
  for (var bit = 1u << firstLeadingBit(degree); bit > 0u; bit >>= 1u) {
    let odd = (degree & bit) != 0u;
    let mixed = twiceProductLess(current, next, u);
    let base = select(current, next, odd);
    let doubled = twiceProductLess(base, base, ONE);
    current = select(doubled, mixed, odd);
    next = select(mixed, doubled, odd);
  }
  return current;
}

fn feature(record: u32, index: u32) -> Fixed {
  if (chebyshev) { return chebyshevT(records[record], index + 1u); }
  if (gaussians) { return gaussian(record, index); }
  if (sigmoids) { return sigmoid(record, index); }
  if (waves) { return wave(record, index); }
  return Fixed();
}

fn entry(row: u32, column: u32) -> vec2u {
  let others = parameters.width - parameters.features;
  let record = row * (parameters.inputs + others + 1u);
  var value: Fixed;
  var drop = 18u;
  if (column < parameters.features) {
    value = subtract(feature(record, column), constants[column]);
    drop = parameters.featureDrop;
  } else {
    value = records[record + parameters.inputs + column - parameters.features];
  }
  let root = records[record + parameters.inputs + others];
  if (all(root == Fixed())) { return vec2u(); }
  // A product rounds up, and a constant column must stay exactly 0.
  if (any(root != ONE) && any(value != Fixed())) { value = multiplySigned(value, root); }
  // Rounding at random is unbiased even when the same x comes again and again.
  if (parameters.words == 1u) { value = add(value, Fixed(hash(hash(parameters.seed + row) + column) >> (32u - drop), 0u)); }
  return vec2u((value.x >> drop) | (value.y << (32u - drop)), (value.x << (32u - drop)) >> 2u);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let index = id.y * groups.x * 64u + id.x;
  let row = index / parameters.stride;
  if (row >= parameters.rows) { return; }
  let perQuad = 4u / parameters.words;
  let first = (index % parameters.stride) * perQuad;
  var quad = vec4u();
  for (var i = 0u; i < min(perQuad, parameters.width - first); i++) {
    let words = entry(row, first + i);
    quad[i * parameters.words] = words.x;
    if (parameters.words == 2u) { quad[i * 2u + 1u] = words.y; }
  }
  z[index] = quad;
}
