// The basis functions of one block, as Fixed numbers. A thread evaluates one function on one row.
// In:  coordinates, `axes` a row, from coordinates.wgsl.
//      terms, one a function: its shape | its index in its family << 16; then where its coordinates start in a row,
//      how many they are, and where its family's constants start.
//      constants: each family's, as its shape describes below.
// Out: functions, row-major, `count` a row.

struct Parameters { firstGroup: u32, rows: u32, count: u32, axes: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> coordinates: array<vec2u>;
@group(0) @binding(2) var<storage, read> constants: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> functions: array<vec2u>;
@group(0) @binding(4) var<storage, read> terms: array<vec4u>;

// Bit s is set if any column has shape s, so that the others are not compiled.
override shapes: u32 = 0u;

// One function on one row.
struct Term { index: u32, first: u32, inputs: u32, start: u32 }

#include "lib/fixed48.wgsl"
#include "lib/thread.wgsl"

// 2⁻ᵗ for 0 ≤ t: a table entry, times the series of 2⁻ᶠ for the remaining f < 2⁻⁸, whose terms are (−f·ln 2)ᵏ/k!.
fn exp2Negative(term: Term, t: Fixed) -> Fixed {
  let f = Fixed(t.x, t.y & 255u);
  var series = subtract(Fixed(0x846b8250u, 0xe35u), multiply(f, Fixed(0x556df74au, 0x276u)));
  series = subtract(Fixed(0x7bff058bu, 0x3d7fu), multiply(f, series));
  series = subtract(Fixed(0x17f7d1cfu, 0xb172u), multiply(f, series));
  series = subtract(ONE, multiply(f, series));
  return shiftRight(multiply(constants[term.start + ((t.y >> 8u) & 255u)], series), min(t.y >> 16u, 63u));
}

// Constants: 256 powers 2^(−j/256), then the centres' coordinates.
fn fromCenter(term: Term, input: u32) -> Fixed {
  return subtract(coordinates[term.first + input], constants[term.start + 256u + term.index * term.inputs + input]);
}

fn gaussian(term: Term) -> Fixed {
  var t = Fixed();
  for (var input = 0u; input < term.inputs; input++) {
    let gap = magnitude(fromCenter(term, input));
    t = add(t, multiply(gap, gap));
    // Past 2⁻⁴⁹ nothing is left, and the square may have overflowed.
    if (gap.y >= 7u * ONE.y || t.y >= 49u * ONE.y) { return Fixed(); }
  }
  return exp2Negative(term, t);
}

fn sigmoid(term: Term) -> Fixed {
  let t = fromCenter(term, 0u);
  let upper = reciprocal(add(ONE, exp2Negative(term, magnitude(t))));
  return select(upper, subtract(ONE, upper), isNegative(t));
}

// With t the fraction of a turn, cos 2πt = sin(πz/2) for z = 4·|t − ½| − 1.
// Constants: the sizes of 10 terms of the sine's series, then each function's frequencies and phase.
fn wave(term: Term) -> Fixed {
  let first = term.start + 10u + term.index * (term.inputs + 1u);
  var turns = constants[first + term.inputs];
  for (var input = 0u; input < term.inputs; input++) {
    turns = add(turns, multiplySigned(coordinates[term.first + input], constants[first + input]));
  }
  let gap = magnitude(subtract(Fixed(turns.x, turns.y & 0xffffu), Fixed(0u, 0x8000u)));
  let z = subtract(Fixed(gap.x << 2u, (gap.y << 2u) | (gap.x >> 30u)), ONE);
  let square = multiplySigned(z, z);
  var series = constants[term.start + 9u];
  for (var k = 9u; k > 0u; k--) {
    series = subtract(constants[term.start + k - 1u], multiply(square, series));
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

fn whole(at: u32) -> u32 {
  return constants[at].y >> 16u;
}

// Constants, for each product from 1 on: the earlier product that it extends, an input, and that input's degree.
fn chebyshev(term: Term) -> Fixed {
  var product = ONE;
  for (var rest = term.index + 1u; rest > 0u; rest = whole(term.start + 3u * rest)) {
    let at = term.start + 3u * rest;
    let factor = chebyshevT(coordinates[term.first + whole(at + 1u)], whole(at + 2u));
    if (rest > term.index) { product = factor; } else { product = multiplySigned(product, factor); }
  }
  return product;
}

// Constants: the coordinate's origin, the intervals and the degree. Then for each piece, of which the first and the
// last lie outside the knots, the coefficients of each function that is not 0 on it.
fn spline(term: Term) -> Fixed {
  let place = add(coordinates[term.first], constants[term.start]);
  let intervals = whole(term.start + 1u);
  let degree = whole(term.start + 2u);
  let piece = min(select(place.y >> 16u, 0u, isNegative(place)), intervals + 1u);
  // This wraps round for a function that ends before the piece.
  let own = term.index + 1u - clamp(piece, 1u, intervals);
  if (own > degree) { return Fixed(); }
  let t = subtract(place, ONE * max(piece, 1u));
  let first = term.start + 3u + (piece * (degree + 1u) + own) * (degree + 1u);
  var value = constants[first + degree];
  for (var k = degree; k > 0u; k--) { value = add(constants[first + k - 1u], multiplySigned(t, value)); }
  return value;
}

fn evaluate(shape: u32, term: Term) -> Fixed {
  if ((shapes & 2u) != 0u && shape == 1u) { return chebyshev(term); }
  if ((shapes & 4u) != 0u && shape == 2u) { return gaussian(term); }
  if ((shapes & 8u) != 0u && shape == 3u) { return sigmoid(term); }
  if ((shapes & 16u) != 0u && shape == 4u) { return wave(term); }
  if ((shapes & 32u) != 0u && shape == 5u) { return spline(term); }
  return Fixed();
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadOf(id);
  let row = thread / parameters.count;
  if (row >= parameters.rows) { return; }
  let fields = terms[thread % parameters.count];
  functions[thread] = evaluate(fields.x & 255u, Term(fields.x >> 16u, row * parameters.axes + fields.y, fields.z, fields.w));
}
