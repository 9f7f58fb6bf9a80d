// 96-bit two's-complement integers, least significant word first. Compilers may reorder floating-point sums and
// delete compensated ones, but they cannot change these.

fn add96(a: vec3u, b: vec3u) -> vec3u {
  let sum = a + b;
  let middle = sum.y + u32(sum.x < a.x);
  return vec3u(sum.x, middle, sum.z + u32(sum.y < a.y) + u32(middle < sum.y));
}

// value · 2^bits
fn shifted96(value: i32, bits: u32) -> vec3u {
  let within = bits & 31u;
  let low = bitcast<u32>(value) << within;
  let high = bitcast<u32>((value >> 1u) >> (31u - within));
  if (bits < 32u) { return vec3u(low, high, bitcast<u32>(value >> 31u)); }
  if (bits < 64u) { return vec3u(0u, low, high); }
  return vec3u(0u, 0u, low);
}

// value · 2^bits, truncated
fn fromFloat96(value: f32, bits: i32) -> vec3u {
  let word = bitcast<u32>(value);
  let exponent = i32((word >> 23u) & 255u) - 150 + bits;
  let magnitude = i32(((word & 0x7fffffu) | 0x800000u) >> u32(clamp(-exponent, 0, 31)));
  return shifted96(select(magnitude, -magnitude, word >= 0x80000000u), u32(max(exponent, 0)));
}
