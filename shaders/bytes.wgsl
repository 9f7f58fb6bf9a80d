// One block of Z = [x − shift | 1] for 8-bit x, as signed bytes. Flipping an unsigned byte's top bit shifts it by 128.
// Out: z, row-major, `stride` words a row, whose padding is all ones. A thread writes one word.

struct Parameters { firstGroup: u32, rows: u32, features: u32, firstX: u32, ordered: u32, stride: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage, read_write> z: array<u32>;

#include "lib/inputs.wgsl"
#include "lib/thread.wgsl"

fn signedByte(row: u32, j: u32) -> u32 {
  if (j >= parameters.features) { return 1u; }
  let column = columns[j];
  return (inputBits(column, row).y >> 24u) ^ select(0u, 0x80u, column.kind == UNSIGNED);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadOf(id);
  let row = thread / parameters.stride;
  if (row >= parameters.rows) { return; }
  var word = 0u;
  for (var place = 0u; place < 4u; place++) { word |= signedByte(row, thread % parameters.stride * 4u + place) << (place * 8u); }
  z[thread] = word;
}
