// Puts vectors in fixed point for one block of Z, with each entry times the unit of its column there.
// In:  vectors, as float64, end to end; the block's peaks.
// Out: b, a row for each column of Z, `stride` words a row and `words` a vector; vectorPeaks, which fix their units.
// A workgroup takes one vector.

struct Parameters { firstGroup: u32, width: u32, stride: u32, words: u32, seed: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> vectors: array<vec2u>;
@group(0) @binding(2) var<storage, read> peaks: array<u32>;
@group(0) @binding(3) var<storage, read_write> b: array<u32>;
@group(0) @binding(4) var<storage, read_write> vectorPeaks: array<u32>;

#include "lib/hash.wgsl"
#include "lib/real.wgsl"

var<workgroup> largest: atomic<u32>;

fn entry(vector: u32, j: u32) -> Real {
  if (peaks[j] == 0u) { return REAL_ZERO; }
  let value = fromDouble(vectors[vector * parameters.width + j]);
  return Real(value.mantissa, value.exponent + unitOf(peaks[j]), value.negative);
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let vector = parameters.firstGroup + group.x;
  var peak = 0u;
  for (var j = thread; j < parameters.width; j += 64u) { peak = max(peak, peakOf(entry(vector, j))); }
  atomicMax(&largest, peak);
  workgroupBarrier();
  peak = atomicLoad(&largest);
  if (thread == 0u) { vectorPeaks[vector] = peak; }

  let seed = hash(hash(parameters.seed) + vector);
  for (var j = thread; j < parameters.width; j += 64u) {
    let words = toWords(entry(vector, j), unitOf(peak), parameters.words, hash(seed + j));
    let at = j * parameters.stride + vector * parameters.words;
    b[at] = words.x;
    if (parameters.words == 2u) { b[at + 1u] = words.y; }
  }
}
