fn hash(key: u32) -> u32 {
  var bits = key * 0x9e3779b1u;
  bits = (bits ^ (bits >> 16u)) * 0x21f0aaadu;
  bits = (bits ^ (bits >> 15u)) * 0x735a2d97u;
  return bits ^ (bits >> 15u);
}
