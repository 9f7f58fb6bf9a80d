// Solves with a float64 Cholesky factor R, for vectors that lie end to end and are overwritten.

import { floats } from '../base/floats.js';
import { inStretches, mapSteps, type Steps } from '../base/steps.js';
import { type WideArray, widen } from '../base/wide.js';
import { Workspace } from '../simd/workspace.js';
import { transposeInto } from './dense.js';
import { fromScaled, type Triangle, toScaled } from './triangle.js';

/** The most of R that is copied to the kernels at once, and the most multiply-adds in a step. */
const HELD_VALUES = 2 ** 20;
const STEP_PRODUCTS = 2 ** 23;

/** Columns of an inverse that share each row of R. */
const SOLVED_TOGETHER = 64;

/** Multiplying by R⁻ᵀ, and by R⁻¹. */
export type Sweep = 'substituteForward' | 'substituteBack';
/** Multiplying by (RᵀR)⁻¹. */
export const BOTH_SWEEPS: readonly Sweep[] = ['substituteForward', 'substituteBack'];

/** It keeps the last factor in its workspace, which repays a caller with many solves. */
export class Substitution {
  private held?: Float64Array;
  private room = { address: 0, values: 0 };

  constructor(private readonly space: Workspace) {}

  *solve({ upper, kept }: Triangle, vectors: Float64Array, sweeps: readonly Sweep[]): Steps<Float64Array> {
    const { space } = this;
    const [size, count] = [kept.length, vectors.length / (kept.length || 1)];
    const height = Math.min(size, Math.ceil(Math.min(HELD_VALUES, STEP_PRODUCTS / count) / size));
    const values = height * size + 1 + count * (size + 1);
    if (values > this.room.values)
      [this.room, this.held] = [{ address: space.allocate(2 * values), values: 2 * values }, undefined];
    const rows = this.room.address;
    const at = rows + (height * size + 1) * 8;
    space.writeRows(vectors, size, at, size + 1);
    for (const sweep of sweeps) {
      const overRows = (from: number, to: number) => {
        const start = sweep === 'substituteForward' ? from : size - to;
        if (this.held !== upper || height < size) {
          space.f64.set(height < size ? upper.subarray(start * size, (start + to - from) * size) : upper, rows / 8);
          space.f64[rows / 8 + (to - from) * size] = 0;
        }
        this.held = height < size ? undefined : upper;
        space.kernels[sweep](rows, size, start, start + to - from, at, count, size);
      };
      yield* inStretches(size, overRows, height + Number(height === size));
    }
    return space.readRows(at, size + 1, count, size, vectors);
  }
}

export function* substitute(
  triangle: Triangle,
  vectors: Float64Array,
  sweeps: readonly Sweep[],
  using?: Substitution,
): Steps<Float64Array> {
  if (using) return yield* using.solve(triangle, vectors, sweeps);
  const space = Workspace.borrow();
  try {
    return yield* new Substitution(space).solve(triangle, vectors, sweeps);
  } finally {
    space.release();
  }
}

/** R⁻ᵀv, whose squared length is vᵀ(RᵀR)⁻¹v. */
export function solveTransposed(triangle: Triangle, vectors: Float64Array, using?: Substitution): Steps<Float64Array> {
  return substitute(triangle, vectors, ['substituteForward'], using);
}

/** R⁻¹v. */
export function solveUpper(triangle: Triangle, vectors: Float64Array): Steps<Float64Array> {
  return substitute(triangle, vectors, ['substituteBack']);
}

/** `Factor.solve`, in float64. */
export function solveWith(
  triangle: Triangle,
  rightSide: WideArray,
  start: number,
  using?: Substitution,
): Steps<WideArray> {
  const solving = substitute(triangle, toScaled(triangle, rightSide.hi, start), BOTH_SWEEPS, using);
  return mapSteps(solving, (scaled) => widen(fromScaled(triangle, scaled, floats(triangle.deviation.length))));
}

/** T = R⁻ᵀD⁻¹, which is lower triangular. Its columns are the kept ones, in the order of R. */
export function* invertTriangle(triangle: Triangle): Steps<Float64Array> {
  const { kept, deviation } = triangle;
  const rank = kept.length;
  const inverse = new Float64Array(rank * rank);
  for (let first = 0; first < rank; first += SOLVED_TOGETHER) {
    const count = Math.min(SOLVED_TOGETHER, rank - first);
    const columns = new Float64Array(count * rank);
    for (let k = 0; k < count; k++) columns[k * rank + first + k] = 1 / deviation[kept[first + k]];
    yield* solveTransposed(triangle, columns);
    yield* transposeInto(columns, rank, inverse, first, rank);
  }
  return inverse;
}
