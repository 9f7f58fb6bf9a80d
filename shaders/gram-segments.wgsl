// The exact ZᵀZ of each of many runs of rows, in one dispatch.
// In:  z, row-major, `stride` quads of 32-bit words a row. Segment s has rows starts[s] up to starts[s + 1].
// Out: sums[segment][tile][4][4][3], as 96-bit integers. Tiles of 4×4 words run along the rows of the lower triangle.
//
// A thread owns one row of a tile for one segment, so nothing is shared and nothing is atomic. As in gram-exact.wgsl,
// a word is four signed bytes, and four rows of a byte share a dot4I8Packed. A segment must have under 2¹⁵ rows.

struct Parameters { segments: u32, stride: u32, tiles: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> z: array<vec4u>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> sums: array<u32>;

#include "lib/int96.wgsl"

const SIGNED_DIGITS = vec4u(0x80808080u);

fn digits(row: u32, end: u32, quad: u32) -> vec4u {
  if (row >= end) { return vec4u(); }
  return (z[row * parameters.stride + quad] + SIGNED_DIGITS) ^ SIGNED_DIGITS;
}

// Four rows of a quad, or the four bytes of its words with those rows packed into each.
struct Bytes { a: vec4u, b: vec4u, c: vec4u, d: vec4u }

fn byteOfRows(rows: Bytes, place: u32) -> vec4u {
  let down = vec4u(place * 8u);
  let mask = vec4u(0xffu);
  return ((rows.a >> down) & mask) | (((rows.b >> down) & mask) << vec4u(8u)) |
    (((rows.c >> down) & mask) << vec4u(16u)) | ((rows.d >> down) << vec4u(24u));
}

fn bytesOf(row: u32, end: u32, quad: u32) -> Bytes {
  let rows = Bytes(digits(row, end, quad), digits(row + 1u, end, quad), digits(row + 2u, end, quad), digits(row + 3u, end, quad));
  return Bytes(byteOfRows(rows, 0u), byteOfRows(rows, 1u), byteOfRows(rows, 2u), byteOfRows(rows, 3u));
}

fn dots(left: u32, right: vec4u) -> vec4i {
  return vec4i(
    dot4I8Packed(left, right.x), dot4I8Packed(left, right.y), dot4I8Packed(left, right.z), dot4I8Packed(left, right.w),
  );
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let thread = id.y * groups.x * 64u + id.x;
  let lane = thread % 4u;
  let segment = thread / 4u / parameters.tiles;
  if (segment >= parameters.segments) { return; }
  var leftQuad = 0u;
  var rightQuad = thread / 4u % parameters.tiles;
  while (rightQuad > leftQuad) {
    leftQuad++;
    rightQuad -= leftQuad;
  }

  var places: array<vec4i, 7>;
  let end = starts[segment + 1u];
  for (var row = starts[segment]; row < end; row += 4u) {
    let quad = bytesOf(row, end, leftQuad);
    let left = vec4u(quad.a[lane], quad.b[lane], quad.c[lane], quad.d[lane]);
    let right = bytesOf(row, end, rightQuad);
    places[0] += dots(left.x, right.a);
    places[1] += dots(left.x, right.b) + dots(left.y, right.a);
    places[2] += dots(left.x, right.c) + dots(left.y, right.b) + dots(left.z, right.a);
    places[3] += dots(left.x, right.d) + dots(left.y, right.c) + dots(left.z, right.b) + dots(left.w, right.a);
    places[4] += dots(left.y, right.d) + dots(left.z, right.c) + dots(left.w, right.b);
    places[5] += dots(left.z, right.d) + dots(left.w, right.c);
    places[6] += dots(left.w, right.d);
  }

  for (var column = 0u; column < 4u; column++) {
    var sum = vec3u();
    for (var place = 0u; place < 7u; place++) { sum = add96(sum, shifted96(places[place][column], place * 8u)); }
    let at = (thread * 4u + column) * 3u;
    sums[at] = sum.x;
    sums[at + 1u] = sum.y;
    sums[at + 2u] = sum.z;
  }
}
