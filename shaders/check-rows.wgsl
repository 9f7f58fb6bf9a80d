// Marks the rows of a block in which x is not finite.
// In: x and its columns. Out: flaws, a word a row, which start at zero.

struct Parameters { firstGroup: u32, rows: u32, width: u32, firstX: u32, ordered: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage, read_write> flaws: array<atomic<u32>>;

#include "lib/inputs.wgsl"
#include "lib/runs.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let run = runOf(id);
  let column = columns[run.column];
  for (var row = run.first; row < run.end; row++) {
    let flaw = flawOf(column, inputBits(column, row));
    if (flaw != 0u) { atomicOr(&flaws[row], flaw); }
  }
}
