// ZW and Zᵀ(ZW), from row-major blocks of Z.
import { clamp, powerOfTwoBelow, roundUp } from '../../../numbers.js';
import { paddedStride, type Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { Packer } from '../../packer.js';
import { RUN_ROWS } from '../../rounding.js';
import type { Operand } from '../task.js';
import { Totals } from '../totals.js';
import type { Summer } from './summer.js';

/** `scoreNext` reads a block, leaves it at `z` and its float64 scores ZW at `scores`, and returns its rows. */
export function openScorer(space: Workspace, design: Design, operand: Operand, measure: boolean) {
  const { width } = design;
  const { count, columns, lowColumns } = operand;
  const narrow = operand.arithmetic === 'f32';
  const packer = new Packer(space, design, { wide: !!lowColumns, measure, deferChecks: true });
  packer.frames.write('scale', operand.scale);
  const blockRows = Math.min(roundUp(design.data.rows, 4), powerOfTwoBelow(clamp(2 ** 15 / width, 32, RUN_ROWS)));
  const stride = roundUp(count, 4);
  const zRow = paddedStride(narrow ? width / 2 : width) * 8;
  const w = space.copyIn(columns);
  const z = space.zeros((blockRows * zRow) / 8);
  const wLo = lowColumns ? space.copyIn(lowColumns) - w : 0;
  const zLo = lowColumns ? space.zeros((blockRows * zRow) / 8) - z : 0;
  const scores = space.allocate(blockRows * stride);
  const block = { address: z, rowBytes: zRow };
  const multiplyAdd = narrow ? space.kernels.multiplyAddF32 : space.kernels.multiplyAddF64;
  const bytes = narrow ? 4 : 8;
  const scoreNext = () => {
    const rows = zLo
      ? packer.packWide(blockRows, block, zLo)
      : packer.pack(narrow ? 'packF32' : 'packF64', blockRows, block);
    space.clear(scores, blockRows * stride);
    if (zLo) space.kernels.multiplyWide(z, zLo, zRow, w, wLo, stride * 8, scores, rows, count, width);
    else multiplyAdd(z, zRow, bytes, w, stride * bytes, scores, stride * 8, rows, count, width, 1);
    return rows;
  };
  return { packer, blockRows, z, zRow, scores, stride, multiplyAdd, bytes, scoreNext };
}

/** One row of totals a vector. With `measure`, the sizes are the scaled columns' sums of squares. */
export function productSummer(space: Workspace, design: Design, operand: Operand, measure: boolean): Summer {
  const { width } = design;
  const { count } = operand;
  const { packer, blockRows, z, zRow, scores, stride, multiplyAdd, bytes, scoreNext } = openScorer(
    space,
    design,
    operand,
    measure,
  );
  const { stager, frames } = packer;
  const totals = new Totals(space, count, width);
  const left = bytes === 4 ? space.allocate(blockRows * stride) : scores;
  const memory = space.f64;
  return {
    stager,
    frames,
    totals,
    step() {
      const rows = scoreNext();
      if (!rows) return 0;
      if (left !== scores)
        new Float32Array(memory.buffer, left).set(memory.subarray(scores / 8, scores / 8 + rows * stride));
      multiplyAdd(left, bytes, stride * bytes, z, zRow, totals.recent, totals.stride * 8, count, width, rows, 1);
      return rows;
    },
    endRun() {
      if (!measure) return;
      frames.read('energy', memory.subarray(totals.recentSizes / 8));
      frames.clearEnergy();
    },
  };
}
