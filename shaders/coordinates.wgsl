// The coordinates that basis.wgsl evaluates its functions at, for one block.
// In:  x, with a column for each of `width` axes; axes, as basis-stage.ts writes them; records, for the rows' weights.
// Out: coordinates, row-major, as Fixed. farthest: each axis's peak over the rows that count.

struct Parameters { firstGroup: u32, rows: u32, width: u32, firstX: u32, ordered: u32, recordWidth: u32 }

// From `start` up, the coordinate is base + (x − given)·(rate + rateLow). All are float64.
struct Piece { start: vec2u, given: vec2u, base: vec2u, rate: vec2u, rateLow: vec2u }

// An axis has `count` pieces from `first` on. If it is periodic, only the fraction of its coordinate matters.
struct Axis { first: u32, count: u32, periodic: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage, read> axes: array<Axis>;
@group(0) @binding(5) var<storage, read> pieces: array<Piece>;
@group(0) @binding(6) var<storage, read> records: array<vec4u>;
@group(0) @binding(7) var<storage, read_write> coordinates: array<vec2u>;
@group(0) @binding(8) var<storage, read_write> farthest: array<atomic<u32>>;

#include "lib/inputs.wgsl"
#include "lib/runs.wgsl"

// The first piece also takes whatever lies below it.
fn pieceOf(axis: Axis, value: Real) -> Piece {
  var at = axis.first;
  for (var size = axis.count; size > 1u; size -= size >> 1u) {
    let next = at + (size >> 1u);
    if (!minus(value, fromDouble(pieces[next].start)).negative) { at = next; }
  }
  return pieces[at];
}

fn coordinateOf(axis: Axis, value: Real) -> Real {
  let piece = pieceOf(axis, value);
  let rate = plus(fromDouble(piece.rate), fromDouble(piece.rateLow));
  return plus(fromDouble(piece.base), times(minus(value, fromDouble(piece.given)), rate));
}

// Coordinates stop at ±2¹⁴, which leaves the functions room to work in.
fn toFixed(axis: Axis, value: Real) -> Fixed {
  if (axis.periodic == 1u) { return inUnits(value, -48) & Fixed(0xffffffffu, 0xffffu); }
  if (value.exponent + 63 >= 14) { return negateIf(ONE * 0x4000u, value.negative); }
  return inUnits(value, -48);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let run = runOf(id);
  let axis = axes[run.column];
  let column = columns[run.column];
  var peak = 0u;
  for (var row = run.first; row < run.end; row++) {
    var value = REAL_ZERO;
    if (!isZero(unpackReal(records[row * parameters.recordWidth]))) { value = coordinateOf(axis, decode(column, inputBits(column, row))); }
    peak = max(peak, peakOf(value));
    coordinates[row * parameters.width + run.column] = toFixed(axis, value);
  }
  atomicMax(&farthest[run.column], peak);
}
