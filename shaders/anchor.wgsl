// The step between a row's features and its record: it takes φ·w, and leaves y − φ·w as the row's target.
// In: the columns of Z, of which the first `features` are φ; coefficients, as float64, one row a target.
// A thread takes one target of one row.

struct Parameters { firstGroup: u32, rows: u32, features: u32, targets: u32, firstX: u32, ordered: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage, read> coefficients: array<vec2u>;

#include "lib/features.wgsl"
#include "lib/thread.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadOf(id);
  let row = thread / parameters.targets;
  let index = thread % parameters.targets;
  if (row >= parameters.rows) { return; }
  var fitted = REAL_ZERO;
  for (var j = 0u; j < parameters.features; j++) {
    fitted = plus(fitted, times(unshifted(columns[j], row), fromDouble(coefficients[index * parameters.features + j])));
  }
  let at = row * (1u + parameters.targets) + 1u + index;
  records[at] = packReal(minus(unpackReal(records[at]), fitted));
}
