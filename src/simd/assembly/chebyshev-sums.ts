// The sums from which a polynomial's whole Gram matrix follows, at a cost in proportion to its degree.
// With Cₖ = 2Tₖ, only every fourth polynomial comes from a recurrence: Gⱼ = w·C₄ⱼ. Each is summed times 1, C₁, C₂ and C₁C₂.
import { laneSum } from './wide';

/** What each pair of rows keeps between sweeps: C₁, v, C₂, C₄, and the last two G. */
const TARGET: usize = 16;
const SECOND: usize = 32;
const FOURTH: usize = 48;
const ODD: usize = 64;
const EVEN: usize = 80;
const STATE_BYTES: usize = 96;

/** Rows whose state stays in the first-level cache. */
const RUN_ROWS = 256;

const enum Sweep { First, WithTarget, WithNext }

@inline
function addProduct(sum: v128, a: v128, b: v128): v128 {
  return f64x2.add(sum, f64x2.mul(a, b));
}

@inline
function recur(step: v128, last: v128, before: v128): v128 {
  return f64x2.sub(f64x2.mul(step, last), before);
}

@inline
function addLaneSums(at: usize, first: v128, second: v128): void {
  v128.store(at, f64x2.add(v128.load(at), f64x2.add(i64x2.shuffle(first, second, 0, 2), i64x2.shuffle(first, second, 1, 3))));
}

/** Adds eight sums, as many as fit in registers: four of the G at `last`, and four of either Gv or the next G. */
@inline
function sweep(kind: Sweep, state: usize, end: usize, last: usize, sums: usize): void {
  const before = ODD + EVEN - last;
  let left0 = f64x2.splat(0), left1 = left0, left2 = left0, left3 = left0;
  let right0 = left0, right1 = left0, right2 = left0, right3 = left0;
  do {
    const left = v128.load(state + last), first = v128.load(state);
    let right: v128, second: v128;
    if (kind === Sweep.First) {
      second = recur(first, first, f64x2.splat(2));
      const fourth = recur(second, second, f64x2.splat(2));
      v128.store(state, second, SECOND);
      v128.store(state, fourth, FOURTH);
      v128.store(state, f64x2.mul(fourth, f64x2.mul(left, f64x2.splat(0.5))), ODD);
      right = f64x2.mul(left, v128.load(state, TARGET));
    } else {
      const fourth = v128.load(state, FOURTH), next = recur(fourth, left, v128.load(state + before));
      v128.store(state + before, next);
      if (kind === Sweep.WithNext) v128.store(state + last, recur(fourth, next, left));
      right = kind === Sweep.WithNext ? next : f64x2.mul(left, v128.load(state, TARGET));
      second = v128.load(state, SECOND);
    }
    const third = f64x2.mul(first, second);
    left0 = f64x2.add(left0, left);
    left1 = addProduct(left1, left, first);
    left2 = addProduct(left2, left, second);
    left3 = addProduct(left3, left, third);
    right0 = f64x2.add(right0, right);
    right1 = addProduct(right1, right, first);
    right2 = addProduct(right2, right, second);
    right3 = addProduct(right3, right, third);
    state += STATE_BYTES;
  } while (state !== end);
  addLaneSums(sums, left0, left1);
  addLaneSums(sums + 16, left2, left3);
  addLaneSums(sums + 32, right0, right1);
  addLaneSums(sums + 48, right2, right3);
}

/**
 * With Tₖ of (x − centre)·rate and v = y − shift, adds to `sums` Σ2wv², one spare value, and then eight values a sweep.
 * The first `withTarget` sweeps give one G and its Gv, and the others two G. `weights` may be 0.
 * An odd count of rows needs one more, with x = centre, y = shift and no weight.
 */
export function chebyshevSums(
  x: usize, y: usize, weights: usize, rows: i32, weightScale: f64, centre: f64, rate: f64, shift: f64,
  withTarget: i32, sweeps: i32, state: usize, sums: usize,
): void {
  const centres = f64x2.splat(centre), rates = f64x2.splat(2 * rate), shifts = f64x2.splat(shift), scales = f64x2.splat(weightScale);
  for (; rows > 0; rows -= RUN_ROWS) {
    const end = state + <usize>((min(rows, RUN_ROWS) + 1) >> 1) * STATE_BYTES;
    let squares = f64x2.splat(0), doubled = f64x2.splat(2);
    for (let at = state; at !== end; at += STATE_BYTES, x += 16, y += 16) {
      if (weights) {
        doubled = f64x2.mul(f64x2.mul(v128.load(weights), scales), f64x2.splat(2));
        weights += 16;
      }
      const v = f64x2.sub(v128.load(y), shifts);
      v128.store(at, f64x2.mul(f64x2.sub(v128.load(x), centres), rates));
      v128.store(at, v, TARGET);
      v128.store(at, doubled, EVEN);
      squares = addProduct(squares, f64x2.mul(doubled, v), v);
    }
    if (rows < RUN_ROWS && rows & 1) store<f64>(end - STATE_BYTES, 0, EVEN + 8);
    store<f64>(sums, load<f64>(sums) + laneSum(squares));
    sweep(Sweep.First, state, end, EVEN, sums + 16);
    let last = ODD, index = 1;
    for (; index < withTarget; index++, last = ODD + EVEN - last) sweep(Sweep.WithTarget, state, end, last, sums + 16 + <usize>index * 64);
    for (; index < sweeps; index++) sweep(Sweep.WithNext, state, end, last, sums + 16 + <usize>index * 64);
  }
}
