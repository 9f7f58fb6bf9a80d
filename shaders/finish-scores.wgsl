// Gives scores their scale and offset, and packs them.
// In:  scores, row-major, `stride` a row; lines, a factor and an offset for each column. Out: outputs, row-major.

struct Parameters { rows: u32, columns: u32, stride: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> scores: array<f32>;
@group(0) @binding(2) var<storage, read> lines: array<vec2f>;
@group(0) @binding(3) var<storage, read_write> outputs: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let index = id.y * groups.x * 64u + id.x;
  let row = index / parameters.columns;
  let column = index % parameters.columns;
  if (row < parameters.rows) { outputs[index] = scores[row * parameters.stride + column] * lines[column].x + lines[column].y; }
}
