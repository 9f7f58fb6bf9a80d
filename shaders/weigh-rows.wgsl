// Gives each row of a block its record: the root of its weight, which is 0 if it does not count, and then its targets.
// In:  y and weights, with the columns of one and then the other; the flaws of x, from check-rows.wgsl.
// Out: records, of 1 + `targets` Reals. findings: the rows left out, and the complement of the first to be refused.
// A thread takes one row.

struct Parameters {
  firstGroup: u32, rows: u32, targets: u32, firstY: u32, firstWeight: u32, ordered: u32,
  // The columns of y, which a link turns into the targets.
  given: u32,
  // The block's place among the rows of the pass.
  first: u32,
  // Weights that are present only leave rows out, unless they are also to be applied, times 2^weightExponent.
  hasWeights: u32, weighted: u32, weightExponent: i32,
  // The flaws that are errors.
  refused: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> y: array<u32>;
@group(0) @binding(2) var<storage, read> weights: array<u32>;
@group(0) @binding(5) var<storage, read> flaws: array<u32>;
@group(0) @binding(6) var<storage, read_write> records: array<vec4u>;
@group(0) @binding(7) var<storage, read_write> findings: array<atomic<u32>>;

#include "lib/cells.wgsl"
#include "lib/elementary.wgsl"
#include "lib/thread.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = threadOf(id);
  if (row >= parameters.rows) { return; }
  let record = row * (1u + parameters.targets);
  var flaw = flaws[row];
  for (var index = 0u; index < parameters.given; index++) {
    let column = columns[index];
    let address = addressOf(column, parameters.firstY, row);
    let bits = alignedBits(column, address, y[address / 4u], y[(address + column.bytes - 1u) / 4u]);
    flaw |= flawOf(column, bits);
    records[record + 1u + index] = packReal(decode(column, bits));
  }

  var weight = REAL_ONE;
  if (parameters.hasWeights == 1u) {
    let column = columns[parameters.given];
    let address = addressOf(column, parameters.firstWeight, row);
    let bits = alignedBits(column, address, weights[address / 4u], weights[(address + column.bytes - 1u) / 4u]);
    flaw |= flawOf(column, bits);
    weight = decode(column, bits);
  }

  var root = REAL_ONE;
  if (isZero(weight) || flaw != 0u) {
    root = REAL_ZERO;
    atomicAdd(&findings[0], 1u);
    if (!isZero(weight) && (flaw & parameters.refused) != 0u) { atomicMax(&findings[1], ~(parameters.first + row)); }
  } else if (parameters.weighted == 1u) {
    root = squareRoot(timesPowerOfTwo(weight, parameters.weightExponent));
  }
  records[record] = packReal(root);
}
