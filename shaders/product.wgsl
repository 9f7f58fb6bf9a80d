// Partial sums of ZB, or of ZᵀB, in f32. The first gives scores ZW, and the second turns scores into Zᵀ(ZW).
// In:  z, row-major 32-bit fixed point, `stride` quads a row; b, row-major, `bStride` quads a row.
// Out: partials[split][output row][bStride].
//
// A workgroup forms a 64×16 tile of the output from 256 terms, staged 16 at a time; a thread keeps 4×4 of it.
// Each 16 terms are summed on their own, which keeps rounding errors small.
// Workgroups are dispatched as (tile row, tile column, split).

struct Parameters { rows: u32, stride: u32, bStride: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> z: array<vec4i>;
@group(0) @binding(2) var<storage, read> b: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> partials: array<vec4f>;

override TRANSPOSED: bool = false;

// [term][quad of output rows], with a spare slot against bank conflicts, and [term][quad of output columns].
var<workgroup> left: array<array<vec4f, 17>, 16>;
var<workgroup> right: array<array<vec4f, 4>, 16>;

fn load(row: u32, quad: u32) -> vec4f {
  if (row >= parameters.rows || quad >= parameters.stride) { return vec4f(); }
  return vec4f(z[row * parameters.stride + quad]);
}

fn stageLeft(firstOutput: u32, firstTerm: u32, thread: u32) {
  if (TRANSPOSED) {
    for (var term = thread / 16u; term < 16u; term += 4u) {
      left[term][thread % 16u] = load(firstTerm + term, firstOutput / 4u + thread % 16u);
    }
    return;
  }
  let row = firstOutput + (thread / 4u) * 4u;
  let quad = firstTerm / 4u + thread % 4u;
  let block = transpose(mat4x4f(load(row, quad), load(row + 1u, quad), load(row + 2u, quad), load(row + 3u, quad)));
  let term = (thread % 4u) * 4u;
  left[term][thread / 4u] = block[0];
  left[term + 1u][thread / 4u] = block[1];
  left[term + 2u][thread / 4u] = block[2];
  left[term + 3u][thread / 4u] = block[3];
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let terms = select(parameters.stride * 4u, parameters.rows, TRANSPOSED);
  let outputs = select(parameters.rows, parameters.stride * 4u, TRANSPOSED);
  let output = group.x * 64u + (thread % 16u) * 4u;
  let quad = group.y * 4u + thread / 16u;
  let owner = output < outputs && quad < parameters.bStride;

  var sums = mat4x4f();
  for (var first = group.z * 256u; first < min(group.z * 256u + 256u, terms); first += 16u) {
    stageLeft(group.x * 64u, first, thread);
    let bRow = first + thread / 4u;
    let bQuad = group.y * 4u + thread % 4u;
    var factors = vec4f();
    if (bRow < terms && bQuad < parameters.bStride) { factors = b[bRow * parameters.bStride + bQuad]; }
    right[thread / 4u][thread % 4u] = factors;
    workgroupBarrier();
    if (owner) {
      var recent = mat4x4f();
      for (var term = 0u; term < 16u; term++) {
        let l = left[term][thread % 16u];
        let r = right[term][thread / 16u];
        recent += mat4x4f(l.x * r, l.y * r, l.z * r, l.w * r);
      }
      sums += recent;
    }
    workgroupBarrier();
  }

  for (var i = 0u; owner && i < 4u && output + i < outputs; i++) {
    partials[(group.z * outputs + output + i) * parameters.bStride + quad] = sums[i];
  }
}
