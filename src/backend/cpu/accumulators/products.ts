// ZW and Zᵀ(ZW), from row-major blocks of Z.

import { clamp, powerOfTwoBelow, roundUp } from '../../../base/numbers.js';
import { finish } from '../../../base/steps.js';
import { expTable } from '../../../basis/exp-table.js';
import { writeAll } from '../../../linalg/copies.js';
import { paddedStride, type Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { Packer } from '../../packer.js';
import { RUN_ROWS } from '../../rounding.js';
import type { Accumulator } from './accumulator.js';
import type { Operand, Products } from './summation.js';
import { Totals } from './totals.js';

/** Vectors that share one product. */
const PANEL = 32;

/** The products that give ZW. Each panel of W skips its longest run of zero rows, which halves a triangular W's work. */
function* piecesOf({ count, columns, arithmetic }: Operand, width: number) {
  const whole = [{ first: 0, vectors: count, from: 0, depth: width }];
  if (count <= PANEL) return whole;
  const entries =
    arithmetic === 'f32' ? new Float32Array(columns.buffer, columns.byteOffset, 2 * columns.length) : columns;
  const stride = roundUp(count, 4);
  const pieces = [];
  for (let first = 0; first < count; first += PANEL) {
    const vectors = Math.min(PANEL, count - first);
    let [gap, end] = [0, width];
    for (let j = 0, run = 0; j < width; j++) {
      let k = 0;
      while (k < vectors && entries[j * stride + first + k] === 0) k++;
      run = k === vectors ? run + 1 : 0;
      if (run > gap && run >= PANEL / 2) [gap, end] = [run, j + 1];
    }
    pieces.push({ first, vectors, from: 0, depth: end - gap }, { first, vectors, from: end, depth: width - end });
    yield;
  }
  return pieces.some(({ from, depth }) => from === 0 && depth < width) ? pieces : whole;
}

/** `scoreNext` reads a block, leaves it at `z` and its float64 scores ZW at `scores`, and returns its rows. */
export function* openScorer(space: Workspace, design: Design, operand: Operand, measure: boolean) {
  const { width } = design;
  const { count, columns, lowColumns } = operand;
  const narrow = operand.arithmetic === 'f32';
  const packer = new Packer(space, design, { wide: !!lowColumns, measure, deferChecks: true });
  packer.frames.write('scale', operand.scale);
  const blockRows = Math.min(
    roundUp(design.data.rows, 4),
    powerOfTwoBelow(clamp(2 ** 15 / Math.max(width, count), 32, RUN_ROWS)),
  );
  const stride = roundUp(count, 4);
  const zRow = paddedStride(narrow ? width / 2 : width) * 8;
  const w = space.allocate(columns.length);
  const z = space.zeros((blockRows * zRow) / 8);
  const wLo = lowColumns ? space.allocate(lowColumns.length) - w : 0;
  const zLo = lowColumns ? space.zeros((blockRows * zRow) / 8) - z : 0;
  const scores = space.allocate(blockRows * stride);
  yield* writeAll(space, columns, w);
  if (lowColumns) yield* writeAll(space, lowColumns, w + wLo);
  const block = { address: z, rowBytes: zRow };
  const multiplyAdd = narrow ? space.kernels.multiplyAddF32 : space.kernels.multiplyAddF64;
  const bytes = narrow ? 4 : 8;
  const pieces = lowColumns ? [] : yield* piecesOf(operand, width);
  const scoreNext = () => {
    const rows = zLo
      ? packer.packWide(blockRows, block, zLo)
      : packer.pack(narrow ? 'packF32' : 'packF64', blockRows, block);
    space.clear(scores, blockRows * stride);
    if (zLo) space.kernels.multiplyWide(z, zLo, zRow, w, wLo, stride * 8, scores, rows, count, width);
    for (const { first, vectors, from, depth } of pieces) {
      const [left, right] = [z + from * bytes, w + (from * stride + first) * bytes];
      multiplyAdd(left, zRow, bytes, right, stride * bytes, scores + first * 8, stride * 8, rows, vectors, depth, 1);
    }
    return rows;
  };
  return { packer, blockRows, z, zRow, scores, stride, multiplyAdd, bytes, scoreNext };
}

/** One row of totals a vector, or a class. */
export function productAccumulator(
  space: Workspace,
  design: Design,
  { operand, measure, classes }: Products,
): Accumulator {
  const { width } = design;
  const count = classes ?? operand.count;
  const { packer, blockRows, z, zRow, scores, stride, multiplyAdd, bytes, scoreNext } = finish(
    openScorer(space, design, operand, measure === 'columns'),
  );
  const { stager, frames } = packer;
  const totals = new Totals(space, count, classes ? Math.max(width, classes + 1) : width);
  const table = classes ? space.copyIn(expTable()) : 0;
  const left = bytes === 4 ? space.allocate(blockRows * stride) : scores;
  const memory = space.f64;
  return {
    stager,
    frames,
    totals,
    rounded: true,
    addNext() {
      const rows = scoreNext();
      if (!rows) return 0;
      for (let k = 0; measure === 'scores' && k < count; k++) {
        let squares = 0;
        for (let row = 0, at = (scores >>> 3) + k; row < rows; row++, at += stride) squares += memory[at] * memory[at];
        memory[totals.recentSizes / 8 + k] += squares;
      }
      if (classes) {
        const [target, directions, narrow] = [
          z + (width - 2) * bytes,
          Number(operand.count > count),
          Number(bytes === 4),
        ];
        space.kernels.softmax(
          scores,
          stride * 8,
          classes,
          directions,
          target,
          zRow,
          narrow,
          rows,
          table,
          totals.recentSizes,
        );
      }
      if (left !== scores)
        new Float32Array(memory.buffer, left).set(memory.subarray(scores / 8, scores / 8 + rows * stride));
      multiplyAdd(left, bytes, stride * bytes, z, zRow, totals.recent, totals.stride * 8, count, width, rows, 1);
      return rows;
    },
    endRun() {
      if (measure !== 'columns') return;
      frames.read('energy', memory.subarray(totals.recentSizes / 8));
      frames.clearEnergy();
    },
  };
}
