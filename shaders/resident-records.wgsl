// Turns stored floats into the records that basis.wgsl reads, with no loss that float64 on the host would not have.
// In:  stored, raw float32 or float64 values; recipes, five pairs of words for each column to write (recipes.ts).
// Out: records, `recordWidth` Fixed numbers a row, the last of which is the root of the row's weight.
// A thread writes one value. One that is not finite zeroes its row's weight, so weights are written first.

struct Parameters {
  rows: u32, columns: u32, firstRecipe: u32, recordWidth: u32,
  // Record i comes from row firstStored + i of this segment, or if ordered, from row firstStored + order[i].
  // A row outside the segment is left to another dispatch.
  firstStored: u32, storedRows: u32, ordered: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> stored: array<u32>;
@group(0) @binding(2) var<storage, read> recipes: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> records: array<vec2u>;
@group(0) @binding(4) var<storage, read> order: array<u32>;

#include "lib/fixed48.wgsl"

// Kind 0 is affine, and kind 4 a constant.
const INDICATOR = 1u;
const ROOT = 2u;
const PIECES = 3u;

// ±mantissa·2^exponent. The mantissa is 0, or has bit 52 as its highest. The exponent of 0 is the least of all.
struct Float { mantissa: vec2u, exponent: i32, negative: bool, finite: bool }

// a·2^bits, truncated, for 0 ≤ a.
fn scaled(a: vec2u, bits: i32) -> vec2u {
  if (bits <= 0) { return shiftRight(a, u32(min(-bits, 63))); }
  let left = u32(bits);
  if (left >= 32u) { return vec2u(0u, a.x << (left - 32u)); }
  return vec2u(a.x << left, (a.y << left) | (a.x >> (32u - left)));
}

fn normalized(mantissa: vec2u, exponent: i32, sign: u32, finite: bool) -> Float {
  if (all(mantissa == vec2u())) { return Float(mantissa, -2000, false, finite); }
  let gap = i32(select(countLeadingZeros(mantissa.y), 32u + countLeadingZeros(mantissa.x), mantissa.y == 0u)) - 11;
  return Float(scaled(mantissa, gap), exponent - gap, sign >= 0x80000000u, finite);
}

fn fromDouble(bits: vec2u) -> Float {
  let field = (bits.y >> 20u) & 2047u;
  let mantissa = vec2u(bits.x, (bits.y & 0xfffffu) | (min(field, 1u) << 20u));
  return normalized(mantissa, i32(max(field, 1u)) - 1075, bits.y, field < 2047u);
}

fn fromSingle(bits: u32) -> Float {
  let field = (bits >> 23u) & 255u;
  return normalized(vec2u((bits & 0x7fffffu) | (min(field, 1u) << 23u), 0u), i32(max(field, 1u)) - 150, bits, field < 255u);
}

fn inUnits(value: Float, unit: i32) -> vec2u {
  return negateIf(scaled(value.mantissa, value.exponent - unit), value.negative);
}

// Of the recipes from `first` on, the last whose given value is at most this one, or else the first.
fn pieceOf(value: Float, first: u32, count: u32) -> u32 {
  var at = first;
  for (var size = count; size > 1u; size -= size >> 1u) {
    let next = at + (size >> 1u) * 5u;
    let start = fromDouble(recipes[next + 2u]);
    let unit = max(value.exponent, start.exponent);
    if (!isNegative(subtract(inUnits(value, unit), inUnits(start, unit)))) { at = next; }
  }
  return at;
}

// The high half of a 128-bit product, less at most 2.
fn highProduct(a: vec2u, b: vec2u) -> vec2u {
  return add(fullProduct(a.y, b.y), add(vec2u(fullProduct(a.y, b.x).y, 0u), vec2u(fullProduct(a.x, b.y).y, 0u)));
}

// √(weight·2^scale), for a result of at most 1. Each Newton step doubles the 14 bits of the first guess at 1/√a.
fn root(weight: Float, scale: i32) -> Fixed {
  let exponent = weight.exponent + 52 + scale;
  let a = scaled(weight.mantissa, (exponent & 1) - 4);
  if (all(a == Fixed()) || all(a == ONE)) { return scaled(a, exponent >> 1u); }
  var inverse = Fixed(0u, u32(0x1p24f * inverseSqrt(f32(a.y))));
  for (var step = 0; step < 3; step++) {
    inverse = shiftRight(multiply(inverse, subtract(ONE * 3u, multiply(multiply(a, inverse), inverse))), 1u);
  }
  return scaled(multiply(a, inverse), exponent >> 1u);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let index = id.y * groups.x * 64u + id.x;
  let row = index / parameters.columns;
  if (row >= parameters.rows) { return; }
  var storedRow = parameters.firstStored + row;
  if (parameters.ordered == 1u) { storedRow = parameters.firstStored + order[row]; }
  if (storedRow >= parameters.storedRows) { return; }
  var recipe = (parameters.firstRecipe + index % parameters.columns) * 5u;
  let place = recipes[recipe];
  let code = recipes[recipe + 1u].x;
  let kind = code & 7u;
  let record = row * parameters.recordWidth;
  var result = recipes[recipe + 4u];

  if (kind <= PIECES) {
    let word = place.x + storedRow * place.y;
    var value = fromSingle(stored[word]);
    if ((code & 8u) != 0u) { value = fromDouble(vec2u(stored[word], stored[word + 1u])); }
    if (kind == PIECES) {
      recipe = pieceOf(value, recipes[recipe + 3u].x * 5u, recipes[recipe + 3u].y);
      result = recipes[recipe + 4u];
    }
    let shifts = recipes[recipe + 1u].y;
    let given = fromDouble(recipes[recipe + 2u]);
    let unit = bitcast<i32>(shifts) >> 16u;
    if (!value.finite) {
      records[record + parameters.recordWidth - 1u] = Fixed();
      result = Fixed();
    } else if (kind == ROOT) {
      result = root(value, unit);
    } else if (kind == INDICATOR) {
      let same = all(value.mantissa == given.mantissa) && value.exponent == given.exponent;
      if (same && value.negative == given.negative) { result = recipes[recipe + 3u]; }
    } else {
      let distance = subtract(inUnits(value, unit), inUnits(given, unit));
      let product = highProduct(scaled(magnitude(distance), i32(shifts & 255u)), recipes[recipe + 3u]);
      // Only a count of periods can overflow here, and it keeps its fraction.
      result = add(result, negateIf(scaled(product, 64 - i32((shifts >> 8u) & 255u)), isNegative(distance)));
    }
  }
  records[record + (code >> 4u)] = result;
}
