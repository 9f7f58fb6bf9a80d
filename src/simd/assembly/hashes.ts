// A sample of values that goes by their bits alone.
import { loadTwoRows } from './products';

/**
 * Writes a (value, hash) for each x whose hash, of 30 bits, is under `limit`, and returns how many there were.
 * It may read three rows past the last.
 */
export function lowHashes(x: usize, xRow: usize, rows: i32, limit: i32, to: usize): i32 {
  let at = to;
  for (let row = 0; row < rows; row += 4, x += 4 * xRow) {
    const first = loadTwoRows(x, xRow), second = loadTwoRows(x + 2 * xRow, xRow);
    const low = i32x4.shuffle(first, second, 0, 2, 4, 6), high = i32x4.shuffle(first, second, 1, 3, 5, 7);
    const mixed = i32x4.mul(v128.xor(low, stirred(high, 0x2c1b3c6d)), i32x4.splat(0x21f0aaad));
    let hashes = i32x4.shr_u(stirred(mixed, 0x735a2d97), 2);
    if (!v128.any_true(i32x4.lt_s(hashes, i32x4.splat(limit)))) continue;
    for (let k = 0; k < min(4, rows - row); k++, hashes = i32x4.shuffle(hashes, hashes, 1, 2, 3, 0)) {
      store<f64>(at, load<f64>(x + <usize>k * xRow));
      store<f64>(at, i32x4.extract_lane(hashes, 0), 8);
      at += <usize>(i32x4.extract_lane(hashes, 0) < limit) * 16;
    }
  }
  return <i32>((at - to) >> 4);
}

@inline
function stirred(words: v128, factor: i32): v128 {
  return i32x4.mul(v128.xor(words, i32x4.shr_u(words, 15)), i32x4.splat(factor));
}
