// The step between a row's features and its record, where there is a link: it takes η = level + (φ − center)·w + offset,
// and leaves the row's weight and targets in a Newton step. src/backend/link.ts has the mathematics.
// In: the columns of Z, of which the first `features` are φ; each row's record, with its y and any offset.
//     coefficients, as float64: w, the center, the level, and the link's a, b and 1/c.
// A thread takes one row.

struct Parameters { firstGroup: u32, rows: u32, features: u32, targets: u32, given: u32, kind: u32, firstX: u32, ordered: u32 }

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(2) var<storage, read> coefficients: array<vec2u>;

#include "lib/elementary.wgsl"
#include "lib/features.wgsl"
#include "lib/thread.wgsl"

// In the order of `LINKS`. Gamma with its expected weight is 3.
const BINOMIAL = 0u;
const POISSON = 1u;
const GAMMA = 2u;
const LOGARITHM = 4u;
const HUBER = 5u;
// As on the CPU, a weight is at least 2 to this power of its row's pull.
const LEAST_WEIGHT = -30;

struct Terms { weight: Real, pull: Real, halfLoss: Real }

fn coefficient(index: u32) -> Real {
  return fromDouble(coefficients[index]);
}

fn huberTerms(residual: Real, a: Real) -> Terms {
  let pull = limited(residual, a);
  let first = 2u * parameters.features;
  var weight = REAL_ONE;
  if (isSmaller(a, residual)) { weight = times(times(a, coefficient(first + 2u)), inverseOf(withSign(residual, false))); }
  return Terms(weight, pull, times(times(pull, coefficient(first + 3u)), minus(residual, timesPowerOfTwo(pull, -1))));
}

// Every family needs one exponential and one logarithm. A shader's calls are all inlined, so they share them.
fn familyTerms(y: Real, eta: Real, a: Real) -> Terms {
  let kind = parameters.kind;
  let negative = kind == BINOMIAL || eta.negative == (kind == POISSON);
  let power = exponential(limited(withSign(eta, negative), fromFloat(select(600.0, 200.0, kind <= POISSON))));
  var argument = plus(y, a);
  if (kind == BINOMIAL) { argument = plus(REAL_ONE, power); }
  if (kind == POISSON) { argument = times(y, inverseOf(power)); }
  var logged = REAL_ZERO;
  if (!isZero(argument)) { logged = logarithm(argument); }
  if (kind == BINOMIAL) {
    var against = minus(REAL_ONE, y);
    if (eta.negative) { against = y; }
    let likely = inverseOf(argument);
    let unlikely = times(power, likely);
    let away = minus(against, unlikely);
    let pull = withSign(away, away.negative == eta.negative);
    return Terms(times(likely, unlikely), pull, plus(logged, times(against, withSign(eta, false))));
  }
  let excess = minus(logged, eta);
  if (kind == LOGARITHM) {
    if (isZero(a)) { argument = REAL_ONE; }
    return Terms(argument, times(argument, excess), REAL_ZERO);
  }
  if (kind == POISSON) {
    // Both terms take the one rounded ratio, so that a large count's loss cancels no further than its pull does.
    let held = minus(limited(eta, fromFloat(200.0)), eta);
    return Terms(power, minus(y, power), minus(times(y, plus(logged, held)), times(power, minus(argument, REAL_ONE))));
  }
  var ratio = limited(times(y, power), timesPowerOfTwo(REAL_ONE, 288));
  let pull = minus(ratio, REAL_ONE);
  if (kind != GAMMA) { ratio = REAL_ONE; }
  return Terms(ratio, pull, minus(pull, excess));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = threadOf(id);
  if (row >= parameters.rows) { return; }
  let at = row * (1u + parameters.targets);
  let root = unpackReal(records[at]);
  if (isZero(root)) { return; }
  let features = parameters.features;
  var eta = coefficient(2u * features);
  for (var j = 0u; j < features; j++) {
    eta = plus(eta, times(minus(unshifted(columns[j], row), coefficient(features + j)), coefficient(j)));
  }
  if (parameters.given > 1u) { eta = plus(eta, unpackReal(records[at + 2u])); }

  let y = unpackReal(records[at + 1u]);
  let a = coefficient(2u * features + 1u);
  var terms: Terms;
  var least = REAL_ONE;
  if (parameters.kind == HUBER) {
    terms = huberTerms(minus(y, eta), a);
    records[at + 3u] = packReal(terms.pull);
  } else {
    terms = familyTerms(y, eta, a);
    least = withSign(terms.pull, false);
  }
  least = timesPowerOfTwo(least, LEAST_WEIGHT);
  if (isSmaller(terms.weight, least)) { terms.weight = least; }
  let perWeight = inverseOf(terms.weight);
  records[at] = packReal(times(root, squareRoot(terms.weight)));
  records[at + 1u] = packReal(times(terms.pull, perWeight));
  records[at + 2u] = packReal(times(terms.halfLoss, timesPowerOfTwo(perWeight, 1)));
}
