// Partial sums of ZᵀZ in f32, one set for each run of rows.
// In:  z, row-major 32-bit fixed point, `stride` quads a row.
// Out: partials[run][16 quads of a tile][tile], for reduce.wgsl to add up.
//
// Repeated values make rounding errors pile up. A random gain for each run and column, taken out again at the end,
// makes the errors independent, so that they average out on any data.

struct Parameters { firstGroup: u32, rows: u32, stride: u32, octets: u32, tiles: u32, runRows: u32, seed: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> z: array<vec4i>;
@group(0) @binding(2) var<storage, read_write> partials: array<vec4f>;

alias Quad = vec4f;
alias Sums = vec4f;
const STEP_ROWS = 1u;

#include "lib/hash.wgsl"
#include "lib/gram-tiles.wgsl"

var<private> leftGains: vec4f;
var<private> rightGains: vec4f;

// Four numbers in [1, 2).
fn gains(run: u32, quad: u32) -> vec4f {
  let bits = hash(hash(parameters.seed + run) + quad) * vec4u(1u, 0x2c1b3c6du, 0x297a2d39u, 0x85ebca6bu);
  return bitcast<vec4f>((bits >> vec4u(9u)) | vec4u(0x3f800000u));
}

fn begin(run: u32, firstQuads: vec2u, lane: u32) {
  leftGains = gains(run, firstQuads.x + lane % DEPTH);
  rightGains = gains(run, firstQuads.y + lane % DEPTH);
}

// From 0 to 127.
fn ditherOf(row: u32) -> i32 {
  let key = (parameters.seed + row) * 0x9e3779b1u;
  return i32((key ^ (key * key * 0x21f0aaadu)) >> 25u);
}

// Rounding to 24 bits at random is unbiased, and leaves a number that f32 holds exactly.
fn load(index: u32, dither: i32) -> vec4f {
  return vec4f((z[index] + dither) & vec4i(-128));
}

fn stage(side: u32, firstQuad: u32, firstRow: u32, lane: u32, slice: u32) {
  let quad = lane % DEPTH;
  let gain = select(leftGains, rightGains, side == 1u);
  for (var i = 0u; i < 4u; i++) {
    let step = lane / DEPTH + i * (SIDE / 2u);
    let row = firstRow + step;
    var value = vec4f();
    if (row < parameters.rows && firstQuad + quad < parameters.stride) {
      value = load(row * parameters.stride + firstQuad + quad, ditherOf(row)) * gain;
    }
    staged[slot(step, side, quad, slice)] = value;
  }
}

fn multiplyAdd(left: f32, right: vec4f, sums: vec4f) -> vec4f {
  return left * right + sums;
}

fn store(block: Block, run: u32, tile: u32, octets: vec2u, corner: vec2u) {
  let left = 1.0 / gains(run, octets.x * 2u + corner.x);
  let right = 1.0 / gains(run, octets.y * 2u + corner.y);
  let first = (run * 16u + corner.x * 8u + corner.y) * parameters.tiles + tile;
  partials[first] = block.a * left.x * right;
  partials[first + 2u * parameters.tiles] = block.b * left.y * right;
  partials[first + 4u * parameters.tiles] = block.c * left.z * right;
  partials[first + 6u * parameters.tiles] = block.d * left.w * right;
}
