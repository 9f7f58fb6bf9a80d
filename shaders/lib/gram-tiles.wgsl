// The tiling that both Gram kernels share.
//
// Columns come in quads, and pairs of quads are octets. A thread owns the 8×8 tile of one pair of octets in the
// lower triangle, in registers, over one run of rows. SIDE×SIDE threads stage their columns in workgroup memory,
// DEPTH steps at a time. Narrow matrices use a small SIDE, and the workgroup then takes SLICES runs at once.
// Workgroups count through tile rows, then tile columns, then groups of runs.
//
// The including kernel defines Quad, Sums, STEP_ROWS, begin, stage, multiplyAdd and store.

override SIDE: u32 = 8u;
override DEPTH: u32 = 2u * SIDE;
override SLICES: u32 = 64u / (SIDE * SIDE);

var<workgroup> staged: array<Quad, 512>;

// Four rows of a 4×4 block.
struct Block { a: Sums, b: Sums, c: Sums, d: Sums }

struct Tile { upperLeft: Block, upperRight: Block, lowerLeft: Block, lowerRight: Block }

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

fn addStep(tile: Tile, upper: Quad, lower: Quad, left: Quad, right: Quad) -> Tile {
  return Tile(
    addOuter(tile.upperLeft, upper, left),
    addOuter(tile.upperRight, upper, right),
    addOuter(tile.lowerLeft, lower, left),
    addOuter(tile.lowerRight, lower, right),
  );
}

fn storeTile(tile: Tile, run: u32, octets: vec2u) {
  let index = octets.x * (octets.x + 1u) / 2u + octets.y;
  store(tile.upperLeft, run, index, octets, vec2u(0u, 0u));
  store(tile.upperRight, run, index, octets, vec2u(0u, 1u));
  store(tile.lowerLeft, run, index, octets, vec2u(1u, 0u));
  store(tile.lowerRight, run, index, octets, vec2u(1u, 1u));
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let edge = (parameters.octets + SIDE - 1u) / SIDE;
  let index = parameters.firstGroup + id.x;
  let group = vec3u(index % edge, index / edge % edge, index / edge / edge);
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

  var tile = Tile();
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
        tile = addStep(tile, upper, lower, left, right);
      }
    }
    workgroupBarrier();
  }

  if (owner) { storeTile(tile, run, octets); }
}
