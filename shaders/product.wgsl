// ZB, or ZᵀB, with no rounding at all. The first gives scores ZW, and the second turns scores into Zᵀ(ZW).
// In:  z and b, row-major 32-bit fixed point, `stride` and `bStride` quads a row. The two words of a 64-bit value
//      count as neighbouring outputs, or neighbouring columns of b.
// Out: totals[output][`columns`], which start at zero.
//
// A workgroup forms a tile of HEIGHT outputs by QUADS quads of columns from 512 terms, staged DEPTH steps of 4 terms at
// a time; a thread keeps 2×4 of it. The tile is 32×16, or 128×4 where b is narrow.
// Workgroups count through tile columns, which share their part of z, then tile rows, then stretches of terms.

struct Parameters {
  firstGroup: u32, outputs: u32, terms: u32, columns: u32, stride: u32, bStride: u32, words: u32, entries: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> z: array<vec4u>;
@group(0) @binding(3) var<storage, read> b: array<vec4u>;

override TRANSPOSED: bool = false;
override QUADS: u32 = 4u;
override HEIGHT: u32 = 128u / QUADS;
override DEPTH: u32 = 4u * QUADS;

#include "lib/totals.wgsl"
#include "lib/places.wgsl"

// [step][output], with a spare slot a step against bank conflicts, and [step][quad of columns].
var<workgroup> left: array<vec4u, 528>;
var<workgroup> right: array<Bytes, 64>;

// Whatever lies past the last term meets zeros in b, and whatever lies past the last output is never stored.
fn loadZ(row: u32, quad: u32) -> vec4u {
  return z[min(row * parameters.stride + quad, arrayLength(&z) - 1u)];
}

fn loadB(term: u32, quad: u32) -> vec4u {
  if (term >= parameters.terms || quad >= parameters.bStride) { return vec4u(); }
  return b[term * parameters.bStride + quad];
}

// Four outputs by four terms.
fn leftBytes(output: u32, term: u32) -> Bytes {
  if (TRANSPOSED) {
    let quad = output / 4u;
    return bytesOf(loadZ(term, quad), loadZ(term + 1u, quad), loadZ(term + 2u, quad), loadZ(term + 3u, quad));
  }
  let row = output / parameters.words;
  let quad = term * parameters.words / 4u;
  let p = loadZ(row, quad);
  let q = loadZ(row + 1u, quad);
  if (parameters.words == 2u) {
    let r = loadZ(row, quad + 1u);
    let s = loadZ(row + 1u, quad + 1u);
    return bytesOf(vec4u(p.xy, q.xy), vec4u(p.zw, q.zw), vec4u(r.xy, s.xy), vec4u(r.zw, s.zw));
  }
  let r = loadZ(row + 2u, quad);
  let s = loadZ(row + 3u, quad);
  return bytesOf(vec4u(p.x, q.x, r.x, s.x), vec4u(p.y, q.y, r.y, s.y), vec4u(p.z, q.z, r.z, s.z), vec4u(p.w, q.w, r.w, s.w));
}

// Neighbouring threads load neighbouring quads of a row of z.
fn stage(corner: vec2u, first: u32, steps: u32, thread: u32) {
  for (var part = thread; part < 128u; part += 64u) {
    let step = select(part % DEPTH, part / (HEIGHT / 4u), TRANSPOSED);
    let output = select(part / DEPTH, part % (HEIGHT / 4u), TRANSPOSED) * 4u;
    if (step >= steps || corner.x + output >= parameters.outputs) { continue; }
    let quad = leftBytes(corner.x + output, first + step * 4u);
    for (var lane = 0u; lane < 4u; lane++) { left[step * (HEIGHT + 1u) + output + lane] = laneOf(quad, lane); }
  }
  if (thread >= steps * QUADS) { return; }
  let term = first + thread / QUADS * 4u;
  let quad = corner.y / 4u + thread % QUADS;
  right[thread] = bytesOf(loadB(term, quad), loadB(term + 1u, quad), loadB(term + 2u, quad), loadB(term + 3u, quad));
}

fn store(places: Places, output: u32, column: u32) {
  if (output >= parameters.outputs) { return; }
  for (var lane = 0u; lane < min(4u, parameters.columns - column); lane++) {
    addToTotal(output * parameters.columns + column + lane, totalOf(places, lane));
  }
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let tile = vec2u(HEIGHT, QUADS * 4u);
  let tiles = (vec2u(parameters.outputs, parameters.columns) + tile - 1u) / tile;
  let index = parameters.firstGroup + id.x;
  let group = vec3u(index / tiles.y % tiles.x, index % tiles.y, index / tiles.y / tiles.x);
  let corner = group.xy * tile;
  let half = HEIGHT / 2u;
  let place = vec2u(thread % half, thread / half);
  let output = corner.x + place.x;
  let column = corner.y + place.y * 4u;
  let owner = output < parameters.outputs && column < parameters.columns;

  var upper = Places();
  var lower = Places();
  let end = min(group.z * 512u + 512u, parameters.terms);
  for (var first = group.z * 512u; first < end; first += DEPTH * 4u) {
    let steps = min(DEPTH, (end - first + 3u) / 4u);
    stage(corner, first, steps, thread);
    workgroupBarrier();
    if (owner) {
      for (var step = 0u; step < steps; step++) {
        let factors = right[step * QUADS + place.y];
        upper = addProducts(upper, left[step * (HEIGHT + 1u) + place.x], factors);
        lower = addProducts(lower, left[step * (HEIGHT + 1u) + place.x + half], factors);
      }
    }
    workgroupBarrier();
  }

  if (owner) {
    store(upper, output, column);
    store(lower, output + half, column);
  }
}
