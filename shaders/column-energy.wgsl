// Each column's sum of squares, and the sum of the squares of its runs' sums, which the error estimates need.
// In:  values, row-major 32-bit integers, or floats within their range, `stride` a row.
// Out: totals: `columns` exact sums, then as many sums of squared run sums, over 2⁷². A thread takes one run.

struct Parameters { rows: u32, runRows: u32, columns: u32, stride: u32, entries: u32, floats: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> values: array<u32>;

#include "lib/totals.wgsl"
#include "lib/fixed48.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let index = id.y * groups.x * 64u + id.x;
  let column = index % parameters.columns;
  let first = (index / parameters.columns) * parameters.runRows;
  var sum = vec3u();
  for (var row = first; row < min(first + parameters.runRows, parameters.rows); row++) {
    let word = values[row * parameters.stride + column];
    var size = u32(abs(bitcast<i32>(word)));
    if (parameters.floats == 1u) { size = u32(abs(bitcast<f32>(word))); }
    sum = add96(sum, vec3u(fullProduct(size, size), 0u));
  }
  addToTotal(column, sum);
  let rough = f32(sum.z) * 0x1p28f + f32(sum.y) * 0x1p-4f;
  addToTotal(parameters.columns + column, fromFloat96(rough * rough, 0));
}
