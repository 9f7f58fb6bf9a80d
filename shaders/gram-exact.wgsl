// ZᵀZ with no rounding at all, added to 96-bit totals.
// In:  z, row-major, `stride` vectors of 16 bytes a row. A value is one byte, or four (32-bit fixed point).
// Out: totals[quad of a tile][tile][4]. A tile has 8×8 entries for single bytes, and 2×2 for 32-bit values.
//
// Every byte counts as a signed column, and four rows of it share a word, so that one dot4I8Packed does four
// multiply-adds. The 4×4 byte products of two 32-bit values are then shifted into place and added.
// 2¹⁴ a product and 4 products a place: an i32 holds a run of under 2¹⁵ rows.

struct Parameters { firstGroup: u32, rows: u32, stride: u32, octets: u32, tiles: u32, runRows: u32, entries: u32, valueBytes: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> z: array<vec4u>;

alias Quad = vec4u;
alias Sums = vec4i;
const STEP_ROWS = 4u;

#include "lib/totals.wgsl"
#include "lib/gram-tiles.wgsl"

fn begin(run: u32, firstQuads: vec2u, lane: u32) {}

fn digits(row: u32, column: u32) -> vec4u {
  if (row >= parameters.rows || column >= parameters.stride) { return vec4u(); }
  // This turns a 32-bit value into four signed digits.
  let bias = vec4u(select(0x80808080u, 0u, parameters.valueBytes == 1u));
  return (z[row * parameters.stride + column] + bias) ^ bias;
}

fn stage(side: u32, firstQuad: u32, firstRow: u32, lane: u32, slice: u32) {
  let vector = lane % (SIDE / 2u);
  let step = lane / (SIDE / 2u);
  let row = firstRow + step * 4u;
  let column = firstQuad / 4u + vector;
  let a = digits(row, column);
  let b = digits(row + 1u, column);
  let c = digits(row + 2u, column);
  let d = digits(row + 3u, column);

  // Transposes 4×4 bytes in each of the four lanes.
  let even = vec4u(0x00ff00ffu);
  let abEven = (a & even) | ((b & even) << vec4u(8u));
  let abOdd = ((a >> vec4u(8u)) & even) | (b & ~even);
  let cdEven = (c & even) | ((d & even) << vec4u(8u));
  let cdOdd = ((c >> vec4u(8u)) & even) | (d & ~even);
  let low = vec4u(0xffffu);
  let byte0 = (abEven & low) | (cdEven << vec4u(16u));
  let byte1 = (abOdd & low) | (cdOdd << vec4u(16u));
  let byte2 = (abEven >> vec4u(16u)) | (cdEven & ~low);
  let byte3 = (abOdd >> vec4u(16u)) | (cdOdd & ~low);

  staged[slot(step, side, vector * 4u, slice)] = vec4u(byte0.x, byte1.x, byte2.x, byte3.x);
  staged[slot(step, side, vector * 4u + 1u, slice)] = vec4u(byte0.y, byte1.y, byte2.y, byte3.y);
  staged[slot(step, side, vector * 4u + 2u, slice)] = vec4u(byte0.z, byte1.z, byte2.z, byte3.z);
  staged[slot(step, side, vector * 4u + 3u, slice)] = vec4u(byte0.w, byte1.w, byte2.w, byte3.w);
}

fn multiplyAdd(left: u32, right: vec4u, sums: vec4i) -> vec4i {
  return sums + vec4i(
    dot4I8Packed(left, right.x), dot4I8Packed(left, right.y), dot4I8Packed(left, right.z), dot4I8Packed(left, right.w),
  );
}

fn store(block: Block, run: u32, tile: u32, octets: vec2u, corner: vec2u) {
  var rows = array(block.a, block.b, block.c, block.d);
  if (parameters.valueBytes == 1u) {
    for (var i = 0u; i < 16u; i++) {
      let quad = (corner.x * 4u + i / 4u) * 2u + corner.y;
      addToTotal((quad * parameters.tiles + tile) * 4u + i % 4u, shifted96(rows[i / 4u][i % 4u], 0u));
    }
    return;
  }
  var places = array(
    block.a.x,
    block.a.y + block.b.x,
    block.a.z + block.b.y + block.c.x,
    block.a.w + block.b.z + block.c.y + block.d.x,
    block.b.w + block.c.z + block.d.y,
    block.c.w + block.d.z,
    block.d.w,
  );
  var sum = vec3u();
  for (var place = 0u; place < 7u; place++) { sum = add96(sum, shifted96(places[place], place * 8u)); }
  addToTotal(tile * 4u + corner.x * 2u + corner.y, sum);
}
