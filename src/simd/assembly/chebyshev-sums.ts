// The sums from which a polynomial's whole Gram matrix follows, at a cost in proportion to its degree.
// With Cₖ = 2Tₖ, only every fourth polynomial comes from a recurrence: Gⱼ = w·C₄ⱼ. Each is summed times 1, C₁, C₂ and C₁C₂.
import { addHalves } from './cross';
import { addTo } from './matmul';
import { addProduct } from './waves';

/** What each pair of rows keeps between sweeps: C₁, v, C₂, C₄, and the last two G. */
const TARGET: usize = 16;
const SECOND: usize = 32;
const FOURTH: usize = 48;
const ODD: usize = 64;
const EVEN: usize = 80;
const STATE_BYTES: usize = 96;

/** Rows whose state stays in the first-level cache. */
const RUN_ROWS = 256;

/** Constants are read from memory where they are used, which leaves the registers to the sums. */
const CENTRE = memory.data(24, 8), RATE = CENTRE + 8, SHIFT = CENTRE + 16;

const enum Sweep { First, WithTarget, WithHalfTarget, WithNext, Last }

@inline
function recur(step: v128, last: v128, before: v128): v128 {
  return f64x2.sub(f64x2.mul(step, last), before);
}

@inline
function addLaneSums(at: usize, first: v128, second: v128, gain: f64 = 1): void {
  addTo(at, addHalves<f64>(first, second), f64x2.splat(gain));
}

/**
 * Adds up to eight sums, as many as fit in registers: four of the G at `last`, and four of either Gv or the next G.
 * The highest Gv may need only two, and the highest G needs three at most, since twice the degree is even.
 */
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
      if (kind !== Sweep.Last) v128.store(state + before, next);
      if (kind === Sweep.WithNext) v128.store(state + last, recur(fourth, next, left));
      right = kind <= Sweep.WithHalfTarget ? f64x2.mul(left, v128.load(state, TARGET)) : next;
      second = v128.load(state, SECOND);
    }
    const third = f64x2.mul(first, second);
    left0 = f64x2.add(left0, left);
    left1 = addProduct(left1, left, first);
    left2 = addProduct(left2, left, second);
    left3 = addProduct(left3, left, third);
    right0 = f64x2.add(right0, right);
    right1 = addProduct(right1, right, first);
    if (kind !== Sweep.WithHalfTarget) right2 = addProduct(right2, right, second);
    if (kind !== Sweep.WithHalfTarget && kind !== Sweep.Last) right3 = addProduct(right3, right, third);
    state += STATE_BYTES;
  } while (state !== end);
  addLaneSums(sums, left0, left1);
  addLaneSums(sums + 16, left2, left3);
  addLaneSums(sums + 32, right0, right1);
  addLaneSums(sums + 48, right2, right3);
}

@inline
function storeFirst(state: usize, x: usize): v128 {
  const first = f64x2.mul(f64x2.sub(v128.load(x), v128.load64_splat(CENTRE)), v128.load64_splat(RATE));
  v128.store(state, first);
  return first;
}

@inline
function storeTarget(state: usize, y: usize): v128 {
  const v = f64x2.sub(v128.load(y), v128.load64_splat(SHIFT));
  v128.store(state, v, TARGET);
  return v;
}

/** Fills the state, and makes the first sweep. `weights` may be 0. */
function startWeighted(x: usize, y: usize, weights: usize, scale: f64, odd: bool, state: usize, end: usize, sums: usize): void {
  let squares = f64x2.splat(0), doubled = f64x2.splat(2);
  for (let at = state; at !== end; at += STATE_BYTES, x += 16, y += 16) {
    if (weights) {
      doubled = f64x2.mul(f64x2.mul(v128.load(weights), f64x2.splat(scale)), f64x2.splat(2));
      weights += 16;
    }
    storeFirst(at, x);
    const v = storeTarget(at, y);
    v128.store(at, doubled, EVEN);
    squares = addProduct(squares, f64x2.mul(doubled, v), v);
  }
  if (odd) store<f64>(end - STATE_BYTES, 0, EVEN + 8);
  addLaneSums(sums, squares, squares);
  sweep(Sweep.First, state, end, EVEN, sums + 16);
}

/** The same for a whole run with G₀ = 2, in one loop. */
function startUnweighted(x: usize, y: usize, state: usize, end: usize, sums: usize): void {
  const two = f64x2.splat(2);
  let squares = f64x2.splat(0), left1 = squares, left2 = squares, left3 = squares;
  let right0 = squares, right1 = squares, right2 = squares, right3 = squares;
  do {
    const first = storeFirst(state, x), second = recur(first, first, two), fourth = recur(second, second, two);
    v128.store(state, second, SECOND);
    v128.store(state, fourth, FOURTH);
    v128.store(state, fourth, ODD);
    v128.store(state, two, EVEN);
    const v = storeTarget(state, y), third = f64x2.mul(first, second);
    squares = addProduct(squares, v, v);
    left1 = f64x2.add(left1, first);
    left2 = f64x2.add(left2, second);
    left3 = f64x2.add(left3, third);
    right0 = f64x2.add(right0, v);
    right1 = addProduct(right1, v, first);
    right2 = addProduct(right2, v, second);
    right3 = addProduct(right3, v, third);
    x += 16;
    y += 16;
    state += STATE_BYTES;
  } while (state !== end);
  addLaneSums(sums, squares, squares, 2);
  addLaneSums(sums + 16, f64x2.splat(RUN_ROWS / 2), left1, 2);
  addLaneSums(sums + 32, left2, left3, 2);
  addLaneSums(sums + 48, right0, right1, 2);
  addLaneSums(sums + 64, right2, right3, 2);
}

/**
 * With Tₖ of (x − centre)·rate and v = y − shift, adds to `sums` Σ2wv², one spare value, and then eight values a sweep.
 * Sweeps up to the degree give one G and its Gv, and the others two G. `weights` may be 0.
 * An odd count of rows needs one more, with x = centre, y = shift and no weight.
 */
export function chebyshevSums(
  x: usize, y: usize, weights: usize, rows: i32, weightScale: f64, centre: f64, rate: f64, shift: f64,
  degree: i32, sweeps: i32, state: usize, sums: usize,
): void {
  store<f64>(CENTRE, centre);
  store<f64>(RATE, 2 * rate);
  store<f64>(SHIFT, shift);
  for (; rows > 0; rows -= RUN_ROWS, x += RUN_ROWS * 8, y += RUN_ROWS * 8) {
    const end = state + <usize>((min(rows, RUN_ROWS) + 1) >> 1) * STATE_BYTES;
    if (weights || rows < RUN_ROWS) startWeighted(x, y, weights, weightScale, rows < RUN_ROWS && (rows & 1) === 1, state, end, sums);
    else startUnweighted(x, y, state, end, sums);
    if (weights) weights += RUN_ROWS * 8;
    let last = ODD, index = 1;
    for (; index <= degree >> 2; index++, last = ODD + EVEN - last) {
      if (4 * index + 1 < degree) sweep(Sweep.WithTarget, state, end, last, sums + 16 + <usize>index * 64);
      else sweep(Sweep.WithHalfTarget, state, end, last, sums + 16 + <usize>index * 64);
    }
    for (; index < sweeps - 1; index++) sweep(Sweep.WithNext, state, end, last, sums + 16 + <usize>index * 64);
    sweep(Sweep.Last, state, end, last, sums + 16 + <usize>index * 64);
  }
}
