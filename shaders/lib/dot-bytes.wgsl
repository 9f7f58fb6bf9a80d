// Stands in for the built-in function where the language lacks it.
fn dot4I8Packed(a: u32, b: u32) -> i32 {
  let up = vec4u(24u, 16u, 8u, 0u);
  return dot(bitcast<vec4i>(vec4u(a) << up) >> vec4u(24u), bitcast<vec4i>(vec4u(b) << up) >> vec4u(24u));
}
