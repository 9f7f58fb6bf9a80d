// The step between the two products of a multinomial pass. Everything in a row is times the root of its weight.
// In:  scores, as float64, row-major: each class's η, with `directions` their changes along one, the row's class, and 1.
// Out: terms, likewise: the cross-entropy's derivative in each η, each class's p(1 − p), and the cross-entropy.
//      With `directions`, only the change in that derivative.
// A thread takes one row.

struct Parameters { firstGroup: u32, rows: u32, classes: u32, directions: u32, inputs: u32, outputs: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read> scores: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> terms: array<vec2u>;

#include "lib/elementary.wgsl"
#include "lib/thread.wgsl"

fn score(at: u32) -> Real {
  return fromDouble(scores[at]);
}

// log(1 + x), by its series where the sum would round x away.
fn logOfOnePlus(x: Real) -> Real {
  if (!isSmaller(x, fromFloat(0x1p-13f))) { return logarithm(plus(REAL_ONE, x)); }
  return plus(x, times(times(x, x), plus(fromFloat(-0.5), times(x, fromFloat(1.0 / 3.0)))));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = threadOf(id);
  if (row >= parameters.rows) { return; }
  let classes = parameters.classes;
  let first = row * parameters.inputs;
  let to = row * parameters.outputs;
  let root = score(first + parameters.inputs - 1u);
  if (isZero(root)) {
    for (var k = 0u; k < parameters.outputs; k++) { terms[to + k] = vec2u(); }
    return;
  }
  let perRoot = inverseOf(root);
  var top = 0u;
  for (var k = 1u; k < classes; k++) {
    if (minus(score(first + top), score(first + k)).negative) { top = k; }
  }

  // The other classes' odds are summed apart from the likeliest's 1, so that they keep their digits.
  let highest = score(first + top);
  let changes = first + classes * parameters.directions;
  var others = REAL_ZERO;
  var drift = REAL_ZERO;
  terms[to + top] = toDouble(REAL_ONE);
  for (var k = 0u; k < classes; k++) {
    if (k == top) { continue; }
    let odds = exponential(limited(times(minus(score(first + k), highest), perRoot), fromFloat(200.0)));
    terms[to + k] = toDouble(odds);
    others = plus(others, odds);
    drift = plus(drift, times(odds, minus(score(changes + k), score(changes + top))));
  }
  let likeliest = inverseOf(plus(REAL_ONE, others));
  let label = times(score(first + parameters.inputs - 2u), perRoot);
  let own = min(inUnits(plus(label, fromFloat(0.5)), 0).x, classes - 1u);

  for (var k = 0u; k < classes; k++) {
    let p = times(fromDouble(terms[to + k]), likeliest);
    if (parameters.directions == 1u) {
      terms[to + k] = toDouble(times(p, minus(minus(score(changes + k), score(changes + top)), times(drift, likeliest))));
      continue;
    }
    var rest = minus(REAL_ONE, p);
    if (k == top) { rest = times(others, likeliest); }
    var slope = p;
    if (k == own) { slope = withSign(rest, true); }
    terms[to + k] = toDouble(times(root, slope));
    terms[to + classes + k] = toDouble(times(root, times(p, rest)));
  }
  if (parameters.directions == 1u) { return; }
  terms[to + 2u * classes] = toDouble(plus(times(root, logOfOnePlus(others)), minus(highest, score(first + own))));
}
