// Adds f32 partial sums to the 96-bit totals, so that only the totals are ever read back.
// In: partials[split][entry]. A thread takes one entry of 32 splits.

struct Parameters { firstGroup: u32, entries: u32, splits: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> partials: array<f32>;

#include "lib/totals.wgsl"
#include "lib/thread.wgsl"

fn partial(split: u32, entry: u32) -> f32 {
  if (split >= parameters.splits) { return 0.0; }
  return partials[split * parameters.entries + entry];
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let entry = threadOf(id) % parameters.entries;
  let first = threadOf(id) / parameters.entries * 32u;
  var sum = vec3u();
  // Adding four in f32 first costs far less accuracy than forming any one of them did.
  for (var split = first; split < min(first + 32u, parameters.splits); split += 4u) {
    let four = (partial(split, entry) + partial(split + 1u, entry)) + (partial(split + 2u, entry) + partial(split + 3u, entry));
    sum = add96(sum, fromFloat96(four, 0));
  }
  addToTotal(entry, sum);
}
