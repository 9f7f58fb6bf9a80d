// ABᵀ: the dot product of each row of A with each row of B, in the arithmetic of lib/real.wgsl.
// All three are row-major float64, and start in `memory` at `a`, `b` and `result`.
// A workgroup takes one entry. Its threads take every 64th term, and then add their sums in pairs.

struct Parameters { firstGroup: u32, a: u32, b: u32, result: u32, cols: u32, terms: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> memory: array<vec2u>;

#include "lib/real.wgsl"

var<workgroup> sums: array<vec4u, 64>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let entry = parameters.firstGroup + group.x;
  let left = parameters.a + entry / parameters.cols * parameters.terms;
  let right = parameters.b + entry % parameters.cols * parameters.terms;
  var sum = REAL_ZERO;
  for (var j = thread; j < parameters.terms; j += 64u) {
    sum = plus(sum, times(fromDouble(memory[left + j]), fromDouble(memory[right + j])));
  }
  for (var half = 32u; half > 0u; half /= 2u) {
    if (thread >= half && thread < 2u * half) { sums[thread] = packReal(sum); }
    workgroupBarrier();
    if (thread < half) { sum = plus(sum, unpackReal(sums[thread + half])); }
  }
  if (thread == 0u) { memory[parameters.result + entry] = toDouble(sum); }
}
