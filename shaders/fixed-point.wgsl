// One block of Z = √weight·[φ(x) − shift | y − shift | 1] in fixed point, in two dispatches. The first finds each
// column's peak, which fixes its unit, and the second writes. A row that does not count is all zeros.
// Out: peaks, zero at first. z, row-major, `stride` words a row and `words` a value.
//      totals, for the error estimates: each column's sum of squares, and then, over 2⁷², the sum of the squares of
//      its runs' sums.

struct Parameters {
  firstGroup: u32, rows: u32, width: u32, firstX: u32, ordered: u32, recordWidth: u32, weighted: u32,
  stride: u32, words: u32, seed: u32, entries: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(7) var<storage, read_write> peaks: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> z: array<u32>;

override WRITES: bool = false;

#include "lib/features.wgsl"
#include "lib/hash.wgsl"
#include "lib/runs.wgsl"
#include "lib/totals.wgsl"

fn entry(column: Column, shift: Real, row: u32) -> Real {
  let root = unpackReal(records[row * parameters.recordWidth]);
  if (isZero(root)) { return REAL_ZERO; }
  let value = minus(unshifted(column, row), shift);
  if (parameters.weighted == 1u) { return times(value, root); }
  return value;
}

fn measure(run: Run, column: Column, shift: Real) {
  var peak = column.leastPeak;
  for (var row = run.first; row < run.end; row++) { peak = max(peak, peakOf(entry(column, shift, row))); }
  atomicMax(&peaks[run.column], peak);
}

fn square(words: vec2u) -> vec2u {
  let size = u32(abs(bitcast<i32>(words.x)));
  if (parameters.words == 1u) { return fullProduct(size, size); }
  let both = magnitude(vec2u(words.y << 2u, words.x));
  return highProduct(both, both);
}

fn write(run: Run, column: Column, shift: Real) {
  let unit = unitOf(atomicLoad(&peaks[run.column]));
  let seed = hash(hash(parameters.seed) + run.column);
  var energy = vec3u();
  for (var row = run.first; row < run.end; row++) {
    let words = toWords(entry(column, shift, row), unit, parameters.words, hash(seed + row));
    let at = row * parameters.stride + run.column * parameters.words;
    z[at] = words.x;
    if (parameters.words == 2u) { z[at + 1u] = words.y; }
    energy = add96(energy, vec3u(square(words), 0u));
  }
  addToTotal(run.column, energy);
  let rough = f32(energy.z) * 0x1p28f + f32(energy.y) * 0x1p-4f;
  addToTotal(parameters.width + run.column, fromFloat96(rough * rough, 0));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let run = runOf(id);
  if (run.first >= parameters.rows) { return; }
  let column = columns[run.column];
  if (WRITES) { write(run, column, fromDouble(column.shift)); } else { measure(run, column, fromDouble(column.shift)); }
}
