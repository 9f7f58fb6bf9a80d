// The sums from which a polynomial's whole Gram matrix follows, at a cost in proportion to its degree.
import { laneSum } from './wide';

/** Each pair of rows keeps four vectors between sweeps: 2u, v, and the last two polynomials. */
const STATE_BYTES: usize = 64;

@inline
function addProduct(sum: v128, a: v128, b: v128): v128 {
  return f64x2.add(sum, f64x2.mul(a, b));
}

@inline
function storeSums(at: usize, first: v128, second: v128, third: v128): void {
  store<f64>(at, load<f64>(at) + laneSum(first));
  store<f64>(at, load<f64>(at, 8) + laneSum(second), 8);
  store<f64>(at, load<f64>(at, 16) + laneSum(third), 16);
}

/** Three degrees at a time is as many sums as fit in registers. */
function sweep(state: usize, end: usize, sums: usize): void {
  let square1 = f64x2.splat(0), target1 = square1, neighbour1 = square1;
  let square2 = square1, target2 = square1, neighbour2 = square1;
  let square3 = square1, target3 = square1, neighbour3 = square1;
  do {
    const twice = v128.load(state), t0 = v128.load(state, 48);
    const t1 = f64x2.sub(f64x2.mul(twice, t0), v128.load(state, 32));
    neighbour1 = addProduct(neighbour1, t1, t0);
    const t2 = f64x2.sub(f64x2.mul(twice, t1), t0);
    const t3 = f64x2.sub(f64x2.mul(twice, t2), t1);
    v128.store(state, t2, 32);
    v128.store(state, t3, 48);
    const v = v128.load(state, 16);
    square1 = addProduct(square1, t1, t1);
    target1 = addProduct(target1, t1, v);
    square2 = addProduct(square2, t2, t2);
    target2 = addProduct(target2, t2, v);
    neighbour2 = addProduct(neighbour2, t2, t1);
    square3 = addProduct(square3, t3, t3);
    target3 = addProduct(target3, t3, v);
    neighbour3 = addProduct(neighbour3, t3, t2);
    state += STATE_BYTES;
  } while (state !== end);
  storeSums(sums, square1, target1, neighbour1);
  storeSums(sums + 24, square2, target2, neighbour2);
  storeSums(sums + 48, square3, target3, neighbour3);
}

/** Rows whose state stays in the first-level cache. `state` has room for four values each. */
const RUN_ROWS = 256;

/**
 * With tₖ = root·Tₖ((x − centre)·rate) and v = root·(y − shift), adds three values to `sums` for each k: tₖ·tₖ,
 * tₖ·v, and tₖ·tₖ₋₁, or v·v for k = 0. It runs k up to a multiple of 3, and rows up to a multiple of 2.
 */
export function chebyshevSums(
  x: usize, y: usize, roots: usize, rows: i32, degree: i32, centre: f64, rate: f64, shift: f64, state: usize, sums: usize,
): void {
  const centres = f64x2.splat(centre), rates = f64x2.splat(rate), shifts = f64x2.splat(shift);
  for (; rows > 0; rows -= RUN_ROWS) {
    const end = state + <usize>((min(rows, RUN_ROWS) + 1) >> 1) * STATE_BYTES;
    let weights = f64x2.splat(0), targets = weights, squares = weights;
    for (let at = state; at !== end; at += STATE_BYTES, x += 16, y += 16, roots += 16) {
      const u = f64x2.mul(f64x2.sub(v128.load(x), centres), rates), root = v128.load(roots);
      const v = f64x2.mul(f64x2.sub(v128.load(y), shifts), root);
      v128.store(at, f64x2.add(u, u));
      v128.store(at, v, 16);
      // T₋₁ = T₁ starts the recurrence.
      v128.store(at, f64x2.mul(root, u), 32);
      v128.store(at, root, 48);
      weights = addProduct(weights, root, root);
      targets = addProduct(targets, root, v);
      squares = addProduct(squares, v, v);
    }
    storeSums(sums, weights, targets, squares);
    for (let k = 1; k <= degree; k += 3) sweep(state, end, sums + <usize>k * 24);
  }
}
