// Each column's least and greatest finite value in one segment, and whether it has any other.
// Values become 64-bit keys that sort as they do. Atomics have 32 bits, so `half` 1 finds the high words of the
// extremes over all the segments, and then `half` 0 finds their low words.
// Out: bounds, zero at first, five words a column: the complement of the least key, the greatest key, and the flaws.

struct Parameters { firstGroup: u32, rows: u32, width: u32, firstX: u32, ordered: u32, half: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage, read_write> bounds: array<atomic<u32>>;

#include "lib/inputs.wgsl"
#include "lib/runs.wgsl"

fn raise(at: u32, key: vec2u) {
  if (parameters.half == 1u) {
    atomicMax(&bounds[at + 1u], key.y);
  } else if (atomicLoad(&bounds[at + 1u]) == key.y) {
    atomicMax(&bounds[at], key.x);
  }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let run = runOf(id);
  let column = columns[run.column];
  var least = ~vec2u();
  var greatest = vec2u();
  var flaws = 0u;
  for (var row = run.first; row < run.end; row++) {
    let bits = inputBits(column, row);
    let flaw = flawOf(column, bits);
    flaws |= flaw;
    if (flaw != 0u) { continue; }
    let float64 = toDouble(decode(column, bits));
    let key = select(float64 | vec2u(0u, 0x80000000u), ~float64, isNegative(float64));
    least = select(least, key, isLess(key, least));
    greatest = select(greatest, key, isLess(greatest, key));
  }
  raise(run.column * 5u, ~least);
  raise(run.column * 5u + 2u, greatest);
  atomicOr(&bounds[run.column * 5u + 4u], flaws);
}
