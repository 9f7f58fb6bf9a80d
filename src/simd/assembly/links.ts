// From each row's linear predictor η, its weight and targets in a Newton step. backend/link.ts has the mathematics.
import { exp2Negative } from './exp';
import { loadTwoRows, storeTwoRows } from './products';

/** In the order of `LINKS` in backend/link.ts. */
const BINOMIAL = 0, POISSON = 1, GAMMA = 2, EXPECTED_GAMMA = 3, LOGARITHM = 4, HUBER = 5;

/** Exponents are held within this, so that weights and their squares stay far inside float64. */
const REACH: f64 = 200;
/** A weight is at least this share of its row's pull, which bounds the targets. */
const LEAST_WEIGHT: f64 = 1.0 / 1073741824.0;

@inline
function all(value: f64): v128 {
  return f64x2.splat(value);
}

@inline
function horner(sum: v128, x: v128, coefficient: f64): v128 {
  return f64x2.add(f64x2.mul(sum, x), all(coefficient));
}

/** e^−|x|. */
@inline
function decay(x: v128, table: usize): v128 {
  return exp2Negative(f64x2.mul(f64x2.pmin(all(REACH), f64x2.abs(x)), all(Math.LOG2E)), table);
}

@inline
function exponential(x: v128, table: usize): v128 {
  const small = decay(x, table);
  return v128.bitselect(f64x2.div(all(1), small), small, f64x2.gt(x, all(0)));
}

/** With x = 2ᵏm and m within √2 of 1, log m = 2·atanh((m − 1)/(m + 1)). The logarithm of 0 is finite. */
@inline
function logarithm(x: v128): v128 {
  const biased = i64x2.shr_u(i64x2.add(x, i64x2.sub(all(1), all(Math.SQRT1_2))), 52);
  const m = i64x2.add(i64x2.sub(x, i64x2.shl(biased, 52)), all(1));
  const k = f64x2.sub(v128.or(biased, all(4503599627370496)), all(4503599627370496 + 1023));
  const s = f64x2.div(f64x2.sub(m, all(1)), f64x2.add(m, all(1))), square = f64x2.mul(s, s), fourth = f64x2.mul(square, square);
  const even = horner(horner(horner(horner(all(2.0 / 17), fourth, 2.0 / 13), fourth, 2.0 / 9), fourth, 2.0 / 5), fourth, 2);
  const odd = horner(horner(horner(horner(all(2.0 / 19), fourth, 2.0 / 15), fourth, 2.0 / 11), fourth, 2.0 / 7), fourth, 2.0 / 3);
  return f64x2.add(f64x2.mul(k, all(Math.LN2)), f64x2.mul(s, f64x2.add(even, f64x2.mul(square, odd))));
}

@inline
function plusProduct(sum: v128, at: usize, center: v128, weights: v128): v128 {
  return f64x2.add(sum, f64x2.mul(weights, f64x2.sub(v128.load(at), center)));
}

/** Writes level + (x − center)·w for each row of x. Rows are handled in fours, so up to three more may be touched. */
export function linearPredictors(x: usize, cols: i32, center: usize, w: usize, level: f64, rows: i32, to: usize): void {
  const xRow = <usize>cols * 8, paired = <usize>(cols & ~1) * 8;
  for (let row = 0; row < rows; row += 4, x += 4 * xRow, to += 32) {
    let sum0 = all(0), sum1 = sum0, sum2 = sum0, sum3 = sum0;
    for (let j: usize = 0; j < paired; j += 16) {
      const middle = v128.load(center + j), weights = v128.load(w + j), at = x + j;
      sum0 = plusProduct(sum0, at, middle, weights);
      sum1 = plusProduct(sum1, at + xRow, middle, weights);
      sum2 = plusProduct(sum2, at + 2 * xRow, middle, weights);
      sum3 = plusProduct(sum3, at + 3 * xRow, middle, weights);
    }
    let upper = f64x2.add(i64x2.shuffle(sum0, sum1, 0, 2), i64x2.shuffle(sum0, sum1, 1, 3));
    let lower = f64x2.add(i64x2.shuffle(sum2, sum3, 0, 2), i64x2.shuffle(sum2, sum3, 1, 3));
    if (cols & 1) {
      const middle = v128.load64_splat(center + paired), weights = v128.load64_splat(w + paired);
      upper = f64x2.add(upper, f64x2.mul(weights, f64x2.sub(loadTwoRows(x + paired, xRow), middle)));
      lower = f64x2.add(lower, f64x2.mul(weights, f64x2.sub(loadTwoRows(x + paired + 2 * xRow, xRow), middle)));
    }
    v128.store(to, f64x2.add(upper, all(level)));
    v128.store(to, f64x2.add(lower, all(level)), 16);
  }
}

/** Adds to each row's predictor the effect that its code selects. A code that is NaN selects the first. */
export function addEffects(codes: usize, rowBytes: usize, effects: usize, rows: i32, to: usize): void {
  for (const end = to + <usize>rows * 8; to < end; to += 8, codes += rowBytes)
    store<f64>(to, load<f64>(to) + load<f64>(effects + <usize><i32>load<f64>(codes) * 8));
}

@inline
function reweighAs(
  kind: i32, predictors: usize, y: usize, yCols: i32, given: usize, rows: i32, table: usize, a: f64, b: f64, c: f64,
  weights: usize, targets: usize,
): void {
  const yRow = <usize>yCols * 8, targetRow: usize = kind === HUBER ? 24 : 16, one = all(1), zero = all(0);
  for (let at: usize = 0; at < <usize>rows * 8; at += 16, y += 2 * yRow, targets += 2 * targetRow) {
    const value = loadTwoRows(y, yRow);
    let eta = v128.load(predictors + at);
    if (yCols > 1) eta = f64x2.add(eta, loadTwoRows(y + 8, yRow));
    let weight = one, pull = zero, loss = zero;
    if (kind === BINOMIAL) {
      // All is in terms of the likelier class, so that nothing cancels as the other's probability vanishes.
      const odds = decay(eta, table), total = f64x2.add(one, odds), likely = f64x2.div(one, total), unlikely = f64x2.mul(odds, likely);
      const positive = f64x2.gt(eta, zero), rest = f64x2.sub(one, value);
      const against = v128.bitselect(rest, value, positive);
      const away = f64x2.sub(f64x2.mul(against, likely), f64x2.mul(v128.bitselect(value, rest, positive), unlikely));
      const softplus = f64x2.add(logarithm(total), f64x2.mul(f64x2.sub(odds, f64x2.sub(total, one)), likely));
      weight = f64x2.mul(likely, unlikely);
      pull = v128.bitselect(f64x2.neg(away), away, positive);
      loss = f64x2.add(softplus, f64x2.mul(against, f64x2.abs(eta)));
    } else if (kind === POISSON) {
      weight = exponential(eta, table);
      pull = f64x2.sub(value, weight);
      // Both terms take the one rounded ratio, so that a large count's loss cancels no further than its pull does.
      const ratio = f64x2.div(value, weight), held = f64x2.pmax(zero, f64x2.sub(all(-REACH), eta));
      loss = f64x2.sub(f64x2.mul(value, f64x2.add(logarithm(ratio), held)), f64x2.mul(weight, f64x2.sub(ratio, one)));
    } else if (kind === LOGARITHM) {
      const mean = f64x2.add(value, all(a));
      if (a > 0) weight = mean;
      pull = f64x2.mul(weight, f64x2.sub(logarithm(mean), eta));
    } else if (kind === HUBER) {
      const residual = f64x2.sub(value, eta), size = f64x2.abs(residual);
      pull = f64x2.pmax(f64x2.pmin(residual, all(a)), all(-a));
      weight = v128.bitselect(f64x2.div(all(a * b), size), one, f64x2.gt(size, all(a)));
      loss = f64x2.mul(f64x2.mul(pull, all(1 / c)), f64x2.sub(residual, f64x2.mul(pull, all(0.5))));
      storeTwoRows(targets + 16, targetRow, pull);
    } else {
      const excess = f64x2.sub(logarithm(value), eta), ratio = exponential(excess, table);
      if (kind === GAMMA) weight = ratio;
      pull = f64x2.sub(ratio, one);
      loss = f64x2.abs(f64x2.sub(pull, excess));
    }
    weight = f64x2.pmax(weight, kind === HUBER ? all(LEAST_WEIGHT) : f64x2.mul(f64x2.abs(pull), all(LEAST_WEIGHT)));
    // A value of x that is not finite must show in the sums, which is how a pass comes to look for it.
    const perWeight = f64x2.add(f64x2.div(one, weight), f64x2.sub(eta, eta));
    storeTwoRows(targets, targetRow, f64x2.mul(pull, perWeight));
    storeTwoRows(targets + 8, targetRow, f64x2.mul(f64x2.add(loss, loss), perWeight));
    v128.store(weights + at, given ? f64x2.mul(weight, v128.load(given + at)) : weight);
  }
}

/** `y` holds each row's target and then any offset, `given` its weight or is 0, and a, b and c are the link's parameters. */
export function reweigh(
  kind: i32, predictors: usize, y: usize, yCols: i32, given: usize, rows: i32, table: usize, a: f64, b: f64, c: f64,
  weights: usize, targets: usize,
): void {
  if (kind === BINOMIAL) reweighAs(BINOMIAL, predictors, y, yCols, given, rows, table, a, b, c, weights, targets);
  else if (kind === POISSON) reweighAs(POISSON, predictors, y, yCols, given, rows, table, a, b, c, weights, targets);
  else reweighAs(kind, predictors, y, yCols, given, rows, table, a, b, c, weights, targets);
}

/**
 * Replaces each row's scores, which are times the root of its weight, by that root times the derivative of its
 * cross-entropy. With `directions` they are followed by their changes along a direction, and the derivative is the
 * second, along it. `z` is the row's [class, 1] times the same root, in f32 if `narrow`. Adds to `sums` the weighted
 * cross-entropy and then each class's p(1 − p).
 */
export function softmax(
  scores: usize, scoreRow: usize, classes: i32, directions: bool, z: usize, zRow: usize, narrow: bool, rows: i32,
  table: usize, sums: usize,
): void {
  const span = <usize>classes * 8;
  for (let row = 0; row < rows; row++, scores += scoreRow, z += zRow) {
    const root = narrow ? <f64>load<f32>(z, 4) : load<f64>(z, 8);
    if (root === 0) continue;
    const own = scores + <usize>min(max(<i32>nearest((narrow ? <f64>load<f32>(z) : load<f64>(z)) / root), 0), classes - 1) * 8;
    let top = scores;
    for (let at = scores + 8; at < scores + span; at += 8) if (load<f64>(at) > load<f64>(top)) top = at;
    const highest = load<f64>(top), shortfall = (highest - load<f64>(own)) / root;
    // The other classes' odds are summed apart from the likeliest's 1, so that they keep their digits.
    let others: f64 = 0;
    for (let at = scores; at < scores + span; at += 16) {
      const odds = decay(f64x2.mul(f64x2.sub(v128.load(at), all(highest)), all(1 / root)), table);
      v128.store64_lane(at, odds, 0);
      if (at !== top) others += f64x2.extract_lane(odds, 0);
      if (at + 8 === scores + span) break;
      v128.store64_lane(at + 8, odds, 1);
      if (at + 8 !== top) others += f64x2.extract_lane(odds, 1);
    }
    const likeliest = 1 / (1 + others);
    if (directions) {
      const base = load<f64>(top + span);
      let mean: f64 = 0;
      for (let at = scores; at < scores + span; at += 8) mean += load<f64>(at) * likeliest * (load<f64>(at + span) - base);
      for (let at = scores; at < scores + span; at += 8) store<f64>(at, load<f64>(at) * likeliest * (load<f64>(at + span) - base - mean));
      continue;
    }
    const weight = root * root;
    const softplus = f64x2.extract_lane(logarithm(all(1 + others)), 0) + (others - (1 + others - 1)) * likeliest;
    store<f64>(sums, load<f64>(sums) + weight * (softplus + shortfall));
    for (let at = scores, to = sums + 8; at < scores + span; at += 8, to += 8) {
      const p = load<f64>(at) * likeliest, rest = at === top ? others * likeliest : 1 - p;
      store<f64>(to, load<f64>(to) + weight * p * rest);
      store<f64>(at, root * (at === own ? -rest : p));
    }
  }
}
