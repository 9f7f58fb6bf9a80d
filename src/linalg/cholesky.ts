import { floats } from '../base/floats.js';
import { EPSILON_64, roundUp } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { paddedStride, type Workspace, withWorkspaceSteps } from '../simd/workspace.js';
import { readRows } from './copies.js';
import { solveWith } from './substitution.js';
import type { Factor } from './triangle.js';

/** Rows whose products the rest of the matrix loses together. */
const PANEL = 64;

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
  const { f64: memory, kernels } = space;
  const rowBytes = padded * 8;
  yield* inTurn(rank, rank, (i) => {
    const [row, from, scale] = [address / 8 + i * padded, kept[i] * stride, deviation[kept[i]]];
    for (let j = i; j < rank; j++) memory[row + j] = matrix[from + kept[j]] / (scale * deviation[kept[j]]);
  });
  for (let start = 0; start < rank; start += PANEL) {
    // Four rows at a time lose the products of the panel's rows above them. Those within the panel are then factored.
    for (let i = start; i < rank; i += 4) {
      const above = address + start * rowBytes + i * 8;
      const corner = address + i * rowBytes + i * 8;
      const depth = Math.min(i - start, PANEL);
      kernels.multiplyAddF64(above, 8, rowBytes, above, rowBytes, corner, rowBytes, 4, rank - i, depth, -1);
      if (depth < PANEL && !kernels.cholesky(corner, rowBytes, rank - i, Math.min(4, rank - i))) return undefined;
      if (i % PANEL === 0 && rank > 3 * PANEL) yield;
    }
  }
  return yield* readRows(space, address, padded, rank, rank, 'upper');
}

/** Factors the leading `size` columns in float64, leaving out those that are zero. Undefined if that breaks down. */
export function* cholesky(matrix: Float64Array, stride: number, size: number): Steps<Factor | undefined> {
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
    solve: (rightSide, start) => solveWith(triangle, rightSide, start),
  };
}
