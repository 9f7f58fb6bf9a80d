// Running 96-bit totals, as three planes of `parameters.entries` words. Integer addition commutes, so the result
// does not depend on the order in which threads arrive.
#include "int96.wgsl"

@group(0) @binding(2) var<storage, read_write> totals: array<atomic<u32>>;

// Returns the carry.
fn addWord(index: u32, word: u32) -> u32 {
  if (word == 0u) { return 0u; }
  return u32(atomicAdd(&totals[index], word) + word < word);
}

fn addToTotal(entry: u32, value: vec3u) {
  let middle = value.y + addWord(entry, value.x);
  let high = value.z + u32(middle < value.y) + addWord(entry + parameters.entries, middle);
  _ = addWord(entry + 2u * parameters.entries, high);
}
