// base∘factors − AB, in the arithmetic of lib/real.wgsl. Each row of A gives one combination of B's `terms` rows, and
// `factors` has an entry for each column. All are row-major float64, and start in `memory` where their names say.
// A thread takes one entry, so the result may take the place of `base`.

struct Parameters {
  firstGroup: u32, base: u32, factors: u32, a: u32, b: u32, result: u32, rows: u32, cols: u32, terms: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> memory: array<vec2u>;

#include "lib/real.wgsl"
#include "lib/thread.wgsl"

// In place of a start: a base of zeros, or factors of one.
const ABSENT = 0xffffffffu;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let entry = threadOf(id);
  let row = entry / parameters.cols;
  let col = entry % parameters.cols;
  if (row >= parameters.rows) { return; }
  var value = REAL_ZERO;
  if (parameters.base != ABSENT) { value = fromDouble(memory[parameters.base + entry]); }
  if (parameters.factors != ABSENT) { value = times(value, fromDouble(memory[parameters.factors + col])); }
  for (var k = 0u; k < parameters.terms; k++) {
    let weight = fromDouble(memory[parameters.a + row * parameters.terms + k]);
    value = minus(value, times(weight, fromDouble(memory[parameters.b + k * parameters.cols + col])));
  }
  memory[parameters.result + entry] = toDouble(value);
}
