// Adds f32 partial sums, times 2^`bits`, to the 96-bit totals, so that only the totals are ever read back.
// In: partials[split][entry]. A thread takes one entry of 32 splits. Dispatched as (entries, more entries, splits).

struct Parameters { entries: u32, splits: u32, bits: i32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> partials: array<f32>;

#include "lib/totals.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let entry = id.y * groups.x * 64u + id.x;
  if (entry >= parameters.entries) { return; }
  var sum = vec3u();
  for (var split = id.z * 32u; split < min(id.z * 32u + 32u, parameters.splits); split++) {
    sum = add96(sum, fromFloat96(partials[split * parameters.entries + entry], parameters.bits));
  }
  addToTotal(entry, sum);
}
