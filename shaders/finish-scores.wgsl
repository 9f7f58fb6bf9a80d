// Takes a block's ZW out of fixed point, and adds an offset to each vector's scores.
// In:  totals, from product.wgsl; vectorPeaks, from scale-vectors.wgsl; offsets, as float64.
// Out: scores, row-major, as floats of `bytes` bytes. A thread writes one.

struct Parameters { firstGroup: u32, rows: u32, vectors: u32, entries: u32, words: u32, bytes: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> scores: array<u32>;
@group(0) @binding(3) var<storage, read> vectorPeaks: array<u32>;
@group(0) @binding(4) var<storage, read> offsets: array<vec2u>;

#include "lib/int128.wgsl"
#include "lib/thread.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let thread = threadOf(id);
  let row = thread / parameters.vectors;
  let vector = thread % parameters.vectors;
  if (row >= parameters.rows) { return; }
  let total = sumOfProducts(rowMajorEntries(row, vector, parameters.vectors));
  let parts = split(total, unitOf(vectorPeaks[vector]) - FRACTION_BITS);
  let score = plus(plus(parts[0], parts[1]), fromDouble(offsets[vector]));
  if (parameters.bytes == 4u) {
    scores[thread] = toFloat(score, 23, 8).x;
    return;
  }
  let bits = toDouble(score);
  scores[2u * thread] = bits.x;
  scores[2u * thread + 1u] = bits.y;
}
