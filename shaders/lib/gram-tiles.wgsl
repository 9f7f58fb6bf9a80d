// The tiling that both Gram kernels share.
//
// Columns come in quads, and pairs of quads are octets. A thread owns the 8×8 tile of one pair of octets in the
// lower triangle, in registers, over one run of rows. SIDE×SIDE threads stage their columns in workgroup memory,
// DEPTH steps at a time. Narrow matrices use a small SIDE, and the workgroup then takes SLICES runs at once.
// Workgroups are dispatched as (tile row, tile column, group of runs).
//
// The including kernel defines Quad, Sums, STEP_ROWS, begin, stage, multiplyAdd and store.

override SIDE: u32 = 8u;
override DEPTH: u32 = 2u * SIDE;
override SLICES: u32 = 64u / (SIDE * SIDE);

var<workgroup> staged: array<Quad, 512>;

// Four rows of a 4×4 block.
struct Block { a: Sums, b: Sums, c: Sums, d: Sums }

// Neighbouring threads read neighbouring slots, which avoids bank conflicts.
fn slot(step: u32, side: u32, quad: u32, slice: u32) -> u32 {
  return ((step * 4u + side * 2u + (quad & 1u)) * SLICES + slice) * SIDE + (quad >> 1u);
}

fn addOuter(block: Block, left: Quad, right: Quad) -> Block {
  return Block(
    multiplyAdd(left.x, right, block.a),
    multiplyAdd(left.y, right, block.b),
    multiplyAdd(left.z, right, block.c),
    multiplyAdd(left.w, right, block.d),
  );
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  if (group.y > group.x) { return; }
  let lane = thread % (SIDE * SIDE);
  let slice = thread / (SIDE * SIDE);
  let place = vec2u(lane / SIDE, lane % SIDE);
  let octets = group.xy * SIDE + place;
  let firstQuads = group.xy * SIDE * 2u;
  let run = group.z * SLICES + slice;
  let start = run * parameters.runRows;
  let owner = octets.y <= octets.x && octets.x < parameters.octets && start < parameters.rows;
  // A tile on the diagonal stages its columns once.
  let rightSide = u32(group.x != group.y);
  begin(run, firstQuads, lane);

  var upperLeft = Block();
  var upperRight = Block();
  var lowerLeft = Block();
  var lowerRight = Block();
  let runRows = min(parameters.runRows, parameters.rows - group.z * SLICES * parameters.runRows);
  for (var offset = 0u; offset < runRows; offset += DEPTH * STEP_ROWS) {
    stage(0u, firstQuads.x, start + offset, lane, slice);
    if (rightSide == 1u) { stage(1u, firstQuads.y, start + offset, lane, slice); }
    workgroupBarrier();
    if (owner) {
      for (var step = 0u; step < DEPTH; step++) {
        let upper = staged[slot(step, 0u, place.x * 2u, slice)];
        let lower = staged[slot(step, 0u, place.x * 2u + 1u, slice)];
        let left = staged[slot(step, rightSide, place.y * 2u, slice)];
        let right = staged[slot(step, rightSide, place.y * 2u + 1u, slice)];
        upperLeft = addOuter(upperLeft, upper, left);
        upperRight = addOuter(upperRight, upper, right);
        lowerLeft = addOuter(lowerLeft, lower, left);
        lowerRight = addOuter(lowerRight, lower, right);
      }
    }
    workgroupBarrier();
  }

  if (owner) {
    let tile = octets.x * (octets.x + 1u) / 2u + octets.y;
    store(upperLeft, run, tile, octets, vec2u(0u, 0u));
    store(upperRight, run, tile, octets, vec2u(0u, 1u));
    store(lowerLeft, run, tile, octets, vec2u(1u, 0u));
    store(lowerRight, run, tile, octets, vec2u(1u, 1u));
  }
}
