// Reads the caller's bytes as they lie: floats and integers of any size, by row or by column.
// Row i of a block is row `first + i` of a segment, or if `parameters.ordered`, row `first + order[i]`.
#include "real.wgsl"

// As columns.ts writes it. `offset` and `stride` count bytes. `shift` is a float64.
// A column with a level, which is a packed Real, is 1 where it equals that, and otherwise 0. `next` is for features.wgsl.
struct Column { kind: u32, bytes: u32, offset: u32, stride: u32, next: u32, leastPeak: u32, shift: vec2u, level: vec4u }

// In place of a level's sign.
const NO_LEVEL = 2u;

const FLOAT = 0u;
const SIGNED = 1u;
const UNSIGNED = 2u;

// What can be wrong with a value.
const NOT_A_NUMBER = 1u;
const INFINITE = 2u;

@group(0) @binding(3) var<storage, read> columns: array<Column>;
@group(0) @binding(4) var<storage, read> order: array<u32>;

fn addressOf(column: Column, first: u32, row: u32) -> u32 {
  var stored = row;
  if (parameters.ordered == 1u) { stored = order[row]; }
  return column.offset + (first + stored) * column.stride;
}

// A value's bits at the top of two words, given the words that hold its first and its last byte.
fn alignedBits(column: Column, address: u32, low: u32, high: u32) -> vec2u {
  if (column.bytes == 8u) { return vec2u(low, high); }
  return vec2u(0u, (low >> (address % 4u * 8u)) << (32u - column.bytes * 8u));
}

fn exponentBitsOf(column: Column) -> u32 {
  return select(select(5u, 8u, column.bytes == 4u), 11u, column.bytes == 8u);
}

fn flawOf(column: Column, bits: vec2u) -> u32 {
  let exponentBits = exponentBitsOf(column);
  if (column.kind != FLOAT || (~bits.y << 1u) >> (32u - exponentBits) != 0u) { return 0u; }
  return select(INFINITE, NOT_A_NUMBER, (bits.x | (bits.y << (exponentBits + 1u))) != 0u);
}

fn partsOf(column: Column, bits: vec2u) -> Real {
  if (column.kind == FLOAT) { return floatParts(bits, exponentBitsOf(column)); }
  let negative = column.kind == SIGNED && isNegative(bits);
  return Real(negateIf(bits, negative), i32(column.bytes * 8u) - 64, negative);
}

fn valueOf(column: Column, parts: Real) -> Real {
  let value = normalized(parts);
  if (column.level.w != NO_LEVEL) {
    if (all(packReal(value) == column.level)) { return REAL_ONE; }
    return REAL_ZERO;
  }
  // As on the host, a 64-bit integer counts as the nearest float64.
  if (column.kind == SIGNED || column.kind == UNSIGNED) { return roundedToDouble(value); }
  return value;
}

fn decode(column: Column, bits: vec2u) -> Real {
  return valueOf(column, partsOf(column, bits));
}
