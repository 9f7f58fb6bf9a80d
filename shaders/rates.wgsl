// Keeps a GPU busy with multiply-adds in f32, or with dot products of packed bytes, so that the host can time them.
// A step is 16 of them, which hide each other's latency. The result is used only so that no compiler drops the work.

struct Parameters { integer: u32, steps: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> sink: array<u32>;

struct Floats { a: vec4f, b: vec4f, c: vec4f, d: vec4f }
struct Integers { a: vec4i, b: vec4i, c: vec4i, d: vec4i }

fn addDots(sums: vec4i, v: vec4i, by: u32) -> vec4i {
  let w = vec4u(v);
  return sums + vec4i(dot4I8Packed(w.x, by), dot4I8Packed(w.y, by), dot4I8Packed(w.z, by), dot4I8Packed(w.w, by));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let seed = vec4i(vec4u(id.x) + vec4u(1u, 2u, 3u, parameters.steps));
  var result: vec4i;
  if (parameters.integer == 1u) {
    var v = Integers(seed, seed * 3, seed * 5, seed * 7);
    for (var step = 0u; step < parameters.steps; step++) {
      v = Integers(addDots(v.a, v.b, id.x), addDots(v.b, v.c, id.x), addDots(v.c, v.d, id.x), addDots(v.d, v.a, id.x));
    }
    result = v.a + v.b + v.c + v.d;
  } else {
    let by = 0.001 / vec4f(seed);
    var v = Floats(by, by * 3.0, by * 5.0, by * 7.0);
    for (var step = 0u; step < parameters.steps; step++) {
      v = Floats(v.b * by + v.a, v.c * by + v.b, v.d * by + v.c, v.a * by + v.d);
    }
    result = bitcast<vec4i>(v.a + v.b + v.c + v.d);
  }
  if (all(result == seed)) { sink[0] = id.x; }
}
