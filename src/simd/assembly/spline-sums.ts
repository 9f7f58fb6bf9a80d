// ZᵀZ for cubic B-splines of several inputs beside plain columns. Only four functions of a spline are not 0 on a row,
// so the row adds to a 4 × 4 block for each pair of splines, however many functions they have.
import { addProduct } from './waves';

/** A spline's record: its input, its intervals, its first slot, and the addresses of its knots and its rows' intervals, as i32. */
const RECORD = 20;
/** A row's part of a spline: its four values, and the offset of the first one's slot. */
const PART = 48;

/**
 * After a spline's knots, with three more beyond each end, come the reciprocals of their distances to the first, second
 * and third knot on, each as long as the knots. An x beyond the ends counts as on them.
 */
@inline
function evaluate(record: usize, x: usize, row: usize, part: usize): void {
  const intervals = <usize>load<i32>(record, 4), knots = <usize>load<i32>(record, 12), next = (intervals + 7) * 8;
  const given = v128.load64_splat(x + <usize>load<i32>(record) * 8);
  const inside = f64x2.pmin(v128.load64_splat(knots + intervals * 8, 24), f64x2.pmax(v128.load64_splat(knots, 24), given));
  const value = f64x2.extract_lane(inside, 0);
  const at = knots + 8 + load<usize>(load<usize>(record, 16) + row * 4) * 8;
  const rise3 = value - load<f64>(at), rise2 = value - load<f64>(at, 8), rise1 = value - load<f64>(at, 16);
  const fall1 = load<f64>(at, 24) - value, fall2 = load<f64>(at, 32) - value, fall3 = load<f64>(at, 40) - value;
  const line = load<f64>(at + next, 16);
  const a = fall1 * line * load<f64>(at + 2 * next, 8), b = rise1 * line * load<f64>(at + 2 * next, 16);
  const c = fall1 * a * load<f64>(at + 3 * next), d = (rise2 * a + fall2 * b) * load<f64>(at + 3 * next, 8);
  const e = rise1 * b * load<f64>(at + 3 * next, 16);
  v128.store(part, f64x2(fall1 * c, rise3 * c + fall2 * d));
  v128.store(part, f64x2(rise2 * d + fall3 * e, rise1 * e), 16);
  store<usize>(part, <usize>load<i32>(record, 8) * 8 + at - knots - 8, 32);
}

@inline
function addFour(sums: usize, factor: v128, low: v128, high: v128): void {
  v128.store(sums, addProduct(v128.load(sums), factor, low));
  v128.store(sums, addProduct(v128.load(sums, 16), factor, high), 16);
}

/**
 * Adds to the lower triangle of `sums`, whose slots are the splines' complete sets of functions, and from `firstPlain`
 * on the plain columns: the `copied` inputs that `sources` lists, then y, each less its entry of `shifts`, and then 1.
 */
export function splineSums(
  x: usize, cols: usize, y: usize, targets: usize, weights: usize, rows: i32, weightScale: f64,
  records: usize, splines: usize, sources: usize, copied: usize, shifts: usize, firstPlain: usize,
  scratch: usize, sums: usize, rowBytes: usize,
): void {
  const plain = scratch + splines * PART, plainBytes = (copied + targets + 1) * 8;
  store<f64>(plain + plainBytes - 8, 1);
  for (let row: usize = 0; row < <usize>rows; row++, x += cols * 8, y += targets * 8) {
    const weight = f64x2.splat(weights ? load<f64>(weights + row * 8) * weightScale : 1);
    for (let j: usize = 0; j < splines; j++) evaluate(records + j * RECORD, x, row, scratch + j * PART);
    for (let j: usize = 0; j < copied + targets; j++) {
      const from = j < copied ? x + <usize>load<i32>(sources + j * 4) * 8 : y + (j - copied) * 8;
      store<f64>(plain + j * 8, load<f64>(from) - load<f64>(shifts + j * 8));
    }

    for (let part = scratch; part < plain; part += PART) {
      const first = f64x2.mul(weight, v128.load64_splat(part)), second = f64x2.mul(weight, v128.load64_splat(part, 8));
      const third = f64x2.mul(weight, v128.load64_splat(part, 16)), fourth = f64x2.mul(weight, v128.load64_splat(part, 24));
      const line = sums + (load<usize>(part, 32) >> 3) * rowBytes;
      for (let other = scratch; other <= part; other += PART) {
        const low = v128.load(other), high = v128.load(other, 16), corner = line + load<usize>(other, 32);
        addFour(corner, first, low, high);
        addFour(corner + rowBytes, second, low, high);
        addFour(corner + 2 * rowBytes, third, low, high);
        addFour(corner + 3 * rowBytes, fourth, low, high);
      }
    }
    for (let at: usize = 0, line = sums + firstPlain * rowBytes; at < plainBytes; at += 8, line += rowBytes) {
      const factor = f64x2.mul(weight, v128.load64_splat(plain + at));
      for (let part = scratch; part < plain; part += PART) addFour(line + load<usize>(part, 32), factor, v128.load(part), v128.load(part, 16));
      for (let k: usize = 0, sum = line + firstPlain * 8; k <= at; k += 16, sum += 16) {
        v128.store(sum, addProduct(v128.load(sum), factor, f64x2(load<f64>(plain + k), load<f64>(plain + k, 8))));
      }
    }
  }
}
