// The exact ZᵀZ of each of many runs of rows, in one dispatch.
// In:  z, row-major, `stride` quads of 32-bit words a row. Segment s has rows starts[s] up to starts[s + 1].
// Out: sums[segment][tile][4][4][3], as 96-bit integers. Tiles of 4×4 words run along the rows of the lower triangle.
//
// A thread owns one row of a tile for one segment, so nothing is shared and nothing is atomic.
// A segment must have under 2¹⁵ rows.

struct Parameters { firstGroup: u32, segments: u32, stride: u32, tiles: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> z: array<vec4u>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> sums: array<u32>;

#include "lib/int96.wgsl"
#include "lib/places.wgsl"
#include "lib/thread.wgsl"

fn load(row: u32, end: u32, quad: u32) -> vec4u {
  if (row >= end) { return vec4u(); }
  return z[row * parameters.stride + quad];
}

fn bytesFrom(row: u32, end: u32, quad: u32) -> Bytes {
  return bytesOf(load(row, end, quad), load(row + 1u, end, quad), load(row + 2u, end, quad), load(row + 3u, end, quad));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadOf(id);
  let lane = thread % 4u;
  let segment = thread / 4u / parameters.tiles;
  if (segment >= parameters.segments) { return; }
  var leftQuad = 0u;
  var rightQuad = thread / 4u % parameters.tiles;
  while (rightQuad > leftQuad) {
    leftQuad++;
    rightQuad -= leftQuad;
  }

  var places = Places();
  let end = starts[segment + 1u];
  for (var row = starts[segment]; row < end; row += 4u) {
    places = addProducts(places, laneOf(bytesFrom(row, end, leftQuad), lane), bytesFrom(row, end, rightQuad));
  }

  for (var column = 0u; column < 4u; column++) {
    let sum = totalOf(places, column);
    let at = (thread * 4u + column) * 3u;
    sums[at] = sum.x;
    sums[at + 1u] = sum.y;
    sums[at + 2u] = sum.z;
  }
}
