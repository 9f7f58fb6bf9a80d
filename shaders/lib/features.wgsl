// The columns of [φ(x) | y | 1], before they are shifted and weighted.
#include "inputs.wgsl"

// More kinds of column, in which `offset` and `stride` count values.
const FUNCTION = 3u;
const TARGET = 4u;
const CONSTANT = 5u;

// From basis.wgsl and weigh-rows.wgsl.
@group(0) @binding(5) var<storage, read> functions: array<vec2u>;
@group(0) @binding(6) var<storage, read_write> records: array<vec4u>;

fn featureParts(column: Column, row: u32) -> Real {
  if (column.kind == CONSTANT) { return REAL_ONE; }
  let at = row * column.stride + column.offset;
  if (column.kind == TARGET) { return unpackReal(records[at]); }
  if (column.kind != FUNCTION) { return partsOf(column, inputBits(column, row)); }
  let value = functions[at];
  return Real(magnitude(value), -48, isNegative(value));
}

// A product is its first factor, times the column that `next` names, and so on until that is 0.
fn unshifted(column: Column, row: u32) -> Real {
  var factor = column;
  var product = REAL_ZERO;
  for (var first = true; ; first = false) {
    let value = valueOf(factor, featureParts(factor, row));
    if (first) { product = value; } else { product = times(product, value); }
    if (factor.next == 0u) { break; }
    factor = columns[factor.next];
  }
  return product;
}
