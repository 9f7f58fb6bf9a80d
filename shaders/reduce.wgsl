// Adds f32 partial sums to the 96-bit totals, so that only the totals are ever read back.
// In: partials[split][entry]. A thread takes one entry of 32 splits. Dispatched as (entries, more entries, splits).

struct Parameters { entries: u32, splits: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> partials: array<f32>;

#include "lib/totals.wgsl"

fn partial(split: u32, entry: u32) -> f32 {
  if (split >= parameters.splits) { return 0.0; }
  return partials[split * parameters.entries + entry];
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let entry = id.y * groups.x * 64u + id.x;
  if (entry >= parameters.entries) { return; }
  var sum = vec3u();
  // Adding four in f32 first costs far less accuracy than forming any one of them did.
  for (var split = id.z * 32u; split < min(id.z * 32u + 32u, parameters.splits); split += 4u) {
    let four = (partial(split, entry) + partial(split + 1u, entry)) + (partial(split + 2u, entry) + partial(split + 3u, entry));
    sum = add96(sum, fromFloat96(four, 0));
  }
  addToTotal(entry, sum);
}
