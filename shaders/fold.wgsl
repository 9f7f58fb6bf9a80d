// Takes a block's totals out of fixed point, and adds them to sums that the host can use as they are.
// In:  totals; the peaks that gave the units of the two factors, unless those are bytes.
// Out: sums, as double-double: `count` high parts, and then as many low parts.
// A thread takes entry (i, j). For ZᵀZ that lies in a packed lower triangle, and its totals in `tiles` tiles of
// `edge` entries a side. For Zᵀ(ZW), which has no tiles, i is a vector, and the sums are row-major.

struct Parameters {
  firstGroup: u32, width: u32, height: u32, count: u32, entries: u32, words: u32, tiles: u32, edge: u32, hasUnits: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> sums: array<vec2u>;
@group(0) @binding(3) var<storage, read> rowPeaks: array<u32>;
@group(0) @binding(4) var<storage, read> columnPeaks: array<u32>;

#include "lib/int128.wgsl"
#include "lib/thread.wgsl"

fn tiledEntries(i: u32, j: u32) -> vec4u {
  let edge = parameters.edge;
  let left = i * parameters.words + vec4u(0u, 0u, 1u, 1u);
  let right = j * parameters.words + vec4u(0u, 1u, 0u, 1u);
  let tile = left / edge * (left / edge + 1u) / 2u + right / edge;
  let within = left % edge * edge + right % edge;
  return (within / 4u * parameters.tiles + tile) * 4u + within % 4u;
}

fn inUnits128(value: Real, unit: i32) -> vec4u {
  return negate128If(shifted128(vec4u(value.mantissa, 0u, 0u), value.exponent - unit), value.negative);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let i = threadOf(id) / parameters.width;
  let j = threadOf(id) % parameters.width;
  let triangular = parameters.tiles > 0u;
  if (i >= parameters.height || (triangular && j > i)) { return; }
  let at = select(i * parameters.width, i * (i + 1u) / 2u, triangular) + j;
  var entries = rowMajorEntries(j, i, parameters.height);
  if (triangular) { entries = tiledEntries(i, j); }
  let ownUnit = select(0, unitOf(rowPeaks[i]) + unitOf(columnPeaks[j]), parameters.hasUnits == 1u) - FRACTION_BITS;

  let high = fromDouble(sums[at]);
  let unit = max(ownUnit, high.exponent - 61);
  let before = add128(inUnits128(high, unit), inUnits128(fromDouble(sums[parameters.count + at]), unit));
  let parts = split(add128(before, scaled128(sumOfProducts(entries), ownUnit - unit)), unit);
  sums[at] = toDouble(parts[0]);
  sums[parameters.count + at] = toDouble(parts[1]);
}
