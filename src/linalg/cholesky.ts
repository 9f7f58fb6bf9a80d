import { floats } from '../floats.js';
import { EPSILON_64, roundUp } from '../numbers.js';
import { paddedStride, type Workspace, withWorkspaceSteps } from '../simd/workspace.js';
import { inTurn, STEP_WORK, stepped } from '../stepped.js';
import type { Steps } from '../steps.js';
import { widen } from '../wide/wide.js';
import { type Factor, fromScaled, solveTransposed, solveUpper, toScaled } from './triangle.js';

/** Rows that one call of the kernel factors. */
const PANEL = 32;

/** The roots of the diagonal of a matrix's leading `size` columns. Its rows have `stride` entries. */
export function deviationsOf(matrix: Float64Array, stride: number, size: number): Float64Array {
  const deviation = floats(size);
  for (let j = 0; j < size; j++) deviation[j] = Math.sqrt(matrix[j * stride + j]);
  return deviation;
}

export function nonZeroIndices(values: Float64Array): number[] {
  const indices: number[] = [];
  for (let j = 0; j < values.length; j++) if (values[j] !== 0) indices.push(j);
  return indices;
}

// Not a closure: each new generator function costs a microsecond, which small fits feel.
function* factorScaled(
  space: Workspace,
  matrix: Float64Array,
  stride: number,
  kept: number[],
  deviation: Float64Array,
): Steps<Float64Array | undefined> {
  const rank = kept.length;
  const padded = paddedStride(rank);
  const address = space.zeros(roundUp(rank, 4) * padded);
  const memory = space.f64;
  yield* inTurn(rank, rank, (i) => {
    const [row, from, scale] = [address / 8 + i * padded, kept[i] * stride, deviation[kept[i]]];
    for (let j = i; j < rank; j++) memory[row + j] = matrix[from + kept[j]] / (scale * deviation[kept[j]]);
  });
  for (let start = 0, left = rank; left > 0; start += PANEL, left -= PANEL) {
    if (!space.kernels.cholesky(address + start * (padded + 1) * 8, padded * 8, left, Math.min(PANEL, left)))
      return undefined;
    if (rank * rank > STEP_WORK / 8) yield;
  }
  return space.readRows(address, padded, rank, rank);
}

/** Factors the leading `size` columns in float64, leaving out those that are zero. Undefined if that breaks down. */
export const cholesky = /* @__PURE__ */ stepped(function* (
  matrix: Float64Array,
  stride: number,
  size: number,
): Steps<Factor | undefined> {
  const deviation = deviationsOf(matrix, stride, size);
  const kept = nonZeroIndices(deviation);
  const rank = kept.length;
  const upper = yield* withWorkspaceSteps((space) => factorScaled(space, matrix, stride, kept, deviation));
  if (!upper) return undefined;
  const triangle = { kept, deviation, upper };
  return {
    triangle,
    dependent: [],
    rounding: EPSILON_64 * (8 + 2 * Math.sqrt(rank)),
    solve(rightSide, start) {
      const scaled = solveUpper(triangle, solveTransposed(triangle, toScaled(triangle, rightSide.hi, start)));
      return widen(fromScaled(triangle, scaled, floats(size)));
    },
  };
});
