// Each column's least and greatest float32, as integers that sort as the floats do. NaNs sort outside the infinities.
// In:  stored, row-major. Out: bounds, zero at first: the least's complement, then the greatest, for each column.

struct Parameters { rows: u32, runRows: u32, columns: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> stored: array<u32>;
@group(0) @binding(2) var<storage, read_write> bounds: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let index = id.y * groups.x * 64u + id.x;
  let column = index % parameters.columns;
  let first = (index / parameters.columns) * parameters.runRows;
  var found = vec2u();
  for (var row = first; row < min(first + parameters.runRows, parameters.rows); row++) {
    let bits = stored[row * parameters.columns + column];
    let key = select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
    found = max(found, vec2u(~key, key));
  }
  atomicMax(&bounds[2u * column], found.x);
  atomicMax(&bounds[2u * column + 1u], found.y);
}
