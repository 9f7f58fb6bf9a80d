// Adds the partial sums of ZW, for a Z too wide for one workgroup, and rounds the result to f32.
// In: partials[split][entry], each under 2³¹. Out: scores[entry]. A thread takes one entry.

struct Parameters { entries: u32, splits: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> partials: array<f32>;
@group(0) @binding(2) var<storage, read_write> scores: array<f32>;

#include "lib/int96.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let entry = id.y * groups.x * 64u + id.x;
  if (entry >= parameters.entries) { return; }
  var sum = vec3u();
  for (var split = 0u; split < parameters.splits; split++) {
    sum = add96(sum, fromFloat96(partials[split * parameters.entries + entry], 31));
  }
  // Words of a negative number would cancel, so the magnitude is converted.
  let negative = sum.z >= 0x80000000u;
  let words = vec3f(select(sum, add96(~sum, vec3u(1u, 0u, 0u)), negative));
  let magnitude = words.y * 2.0 + words.x * 0x1p-31f;
  scores[entry] = select(magnitude, -magnitude, negative);
}
