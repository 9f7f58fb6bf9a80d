// Signed 64-bit numbers with 48 fractional bits, low word first. f32 is too coarse for basis functions, and the
// accuracy of the built-in exp differs from one GPU to the next. Integers give the same bits everywhere.

alias Fixed = vec2u;
const ONE = Fixed(0u, 0x10000u);

fn add(a: Fixed, b: Fixed) -> Fixed {
  return a + b + Fixed(0u, u32(a.x + b.x < a.x));
}

fn subtract(a: Fixed, b: Fixed) -> Fixed {
  return a - b - Fixed(0u, u32(a.x < b.x));
}

fn isNegative(a: Fixed) -> bool {
  return a.y >= 0x80000000u;
}

fn negateIf(a: Fixed, condition: bool) -> Fixed {
  return select(a, subtract(Fixed(), a), condition);
}

fn magnitude(a: Fixed) -> Fixed {
  return negateIf(a, isNegative(a));
}

// For 0 ≤ a and bits < 64.
fn shiftRight(a: Fixed, bits: u32) -> Fixed {
  if (bits >= 32u) { return Fixed(a.y >> (bits - 32u), 0u); }
  return Fixed((a.x >> bits) | ((a.y << 1u) << (31u - bits)), a.y >> bits);
}

fn fullProduct(a: u32, b: u32) -> vec2u {
  let lower = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
  let upper = (a & 0xffffu) * (b >> 16u) + (lower & 0xffffu);
  return vec2u(a * b, (a >> 16u) * (b >> 16u) + (lower >> 16u) + (upper >> 16u));
}

// For 0 ≤ a, b. Good to one unit in the last place.
fn multiply(a: Fixed, b: Fixed) -> Fixed {
  let top = fullProduct(a.y, b.y);
  let bottom = add(Fixed((a.x >> 16u) * (b.x >> 16u), 0u), Fixed(0x10000u, 0u));
  let middle = add(add(fullProduct(a.y, b.x), fullProduct(a.x, b.y)), bottom);
  return add(Fixed(top.x << 16u, (top.y << 16u) | (top.x >> 16u)), shiftRight(middle, 16u));
}

fn multiplySigned(a: Fixed, b: Fixed) -> Fixed {
  return negateIf(multiply(magnitude(a), magnitude(b)), isNegative(a) != isNegative(b));
}

// For 1 ≤ a ≤ 2. Each Newton step doubles the 15 bits of the first guess.
fn reciprocal(a: Fixed) -> Fixed {
  var inverse = Fixed(0u, 0x80000000u / (a.y >> 1u));
  for (var step = 0; step < 2; step++) { inverse = multiply(inverse, subtract(ONE * 2u, multiply(a, inverse))); }
  return inverse;
}
