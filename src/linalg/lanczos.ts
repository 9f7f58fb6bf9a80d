// The few largest eigenpairs of a positive semidefinite matrix, by Lanczos's method, at size² operations a step.
// One start sees only one vector of a repeated eigenvalue, so a second start checks that nothing large is left.

import { clamp, randomSource, roundUp } from '../base/numbers.js';
import { STEP_WORK, type Steps } from '../base/steps.js';
import { paddedStride, type Workspace, withWorkspaceSteps } from '../simd/workspace.js';
import { readRows } from './copies.js';
import { addScaled, combineRows, dot, rowOf, scaleInPlace } from './dense.js';
import { type Eigenpairs, eigen, eigenRounding, writeScaled } from './eigen.js';

/** Past this share of the pairs, or under this size, finding all the eigenvalues is as quick. */
const MOST_PAIRS = 1 / 6;
const LEAST_SIZE = 96;
/** The relative residual of a pair that is not wanted, but shows where the rest of the spectrum lies. */
const ROUGH = 1e-3;
/** The chance that the second start misses an eigenvalue. */
const RISK = 1e-6;

export interface LeadingPairs extends Eigenpairs {
  /** The values that were not found are made as large as they could be, for their true sum. */
  readonly values: Float64Array;
  /** The norm of each vector's residual. */
  readonly residuals: Float64Array;
}

/** An orthonormal basis in which the matrix is tridiagonal, apart from any vectors that it is to leave out. */
class Krylov {
  private diagonal: number[] = [];
  private beside: number[] = [];
  private leftOut = 0;
  private readonly stride: number;
  private readonly basis: number;
  private readonly random: () => number;

  constructor(
    private readonly space: Workspace,
    private readonly matrix: number,
    private readonly size: number,
    readonly capacity: number,
  ) {
    this.stride = paddedStride(size);
    this.basis = space.allocate((capacity + 1) * this.stride);
    this.random = randomSource(size);
  }

  get steps(): number {
    return this.diagonal.length;
  }

  /** Begins anew, in what is orthogonal to these vectors. */
  restart(leftOut: Float64Array): void {
    [this.diagonal, this.beside, this.leftOut] = [[], [], leftOut.length / this.size];
    for (let k = 0; k < this.leftOut; k++) this.cleared(k).set(rowOf(leftOut, k, this.size));
    this.cleared(this.leftOut);
    this.normalize(this.leftOut);
  }

  /** Returns false if there is no room for that many. */
  *advanceTo(steps: number): Steps<boolean> {
    const { space, size, diagonal, beside } = this;
    if (this.leftOut + steps > this.capacity) return false;
    while (diagonal.length < steps) {
      const index = this.leftOut + diagonal.length;
      const [last, next] = [this.row(index), this.cleared(index + 1)];
      space.kernels.symmetricTimes(this.matrix, this.stride * 8, size, last.byteOffset, next.byteOffset);
      if (diagonal.length > 0) addScaled(next, this.row(index - 1), -beside[beside.length - 1]);
      diagonal.push(dot(last, next));
      addScaled(next, last, -diagonal[diagonal.length - 1]);
      beside.push(this.normalize(index + 1));
      if (size * size > STEP_WORK) yield;
    }
    return true;
  }

  /** The best pairs in the basis, with their vectors as combinations of it. */
  *ritzPairs(wanted: (values: Float64Array) => number): Steps<LeadingPairs> {
    const { steps, diagonal, beside } = this;
    const matrix = new Float64Array(steps * steps);
    for (let i = 0; i < steps; i++) {
      matrix[i * steps + i] = diagonal[i];
      if (i > 0) matrix[i * steps + i - 1] = matrix[(i - 1) * steps + i] = beside[i - 1];
    }
    const { values, vectors } = yield* eigen(matrix, steps, wanted);
    const last = (k: number) => Math.abs(beside[steps - 1] * vectors[(k + 1) * steps - 1]);
    return { values, vectors, residuals: values.slice(0, vectors.length / steps).map((_, k) => last(k)) };
  }

  *combine(combinations: Float64Array): Steps<Float64Array> {
    const { space, basis, stride, steps, size } = this;
    return yield* combineRows(combinations, yield* readRows(space, basis, stride, steps, size), steps);
  }

  /** Makes a row a unit vector orthogonal to those before it, and returns its length. One with none becomes random. */
  private normalize(index: number): number {
    const { space, basis, stride, size } = this;
    const row = this.row(index);
    const before = Math.sqrt(dot(row, row));
    const length = space.kernels.orthogonalize(basis, stride * 8, index, row.byteOffset, size);
    if (length > 1e-100) scaleInPlace(row, 1 / length);
    else for (let j = 0; j < size; j++) row[j] = this.random();
    // What is left after much has cancelled is not yet orthogonal.
    return length > Math.max(before / 2, 1e-100) ? length : length * this.normalize(index);
  }

  private row(index: number): Float64Array {
    const start = this.basis / 8 + index * this.stride;
    return this.space.f64.subarray(start, start + this.size);
  }

  private cleared(index: number): Float64Array {
    this.space.clear(this.basis + index * this.stride * 8, this.stride);
    return this.row(index);
  }
}

/**
 * The largest eigenvalue outside the given vectors, roughly, or undefined unless it is surely under `bound`. By
 * Kuczyński and Woźniakowski, p steps fall short by a share ε with a chance under 1.65·√size·exp(−√ε·(2p − 1)).
 */
function* largestOutside(
  krylov: Krylov,
  vectors: Float64Array,
  size: number,
  bound: number,
): Steps<number | undefined> {
  krylov.restart(vectors);
  for (let steps = 8; yield* krylov.advanceTo(steps); ) {
    const [largest] = (yield* krylov.ritzPairs(() => 0)).values;
    const needed = Math.ceil((Math.log((1.65 * Math.sqrt(size)) / RISK) / Math.sqrt(1 - largest / bound) + 1) / 2);
    if (steps >= needed) return largest;
    if (!(needed < size)) break;
    steps = needed;
  }
  return undefined;
}

function* iterate(
  space: Workspace,
  matrix: Float64Array,
  size: number,
  wanted: (values: Float64Array) => number,
  aim: number,
) {
  const address = space.zeros(roundUp(size, 4) * paddedStride(size));
  const unit = yield* writeScaled(space, matrix, size, address);
  const krylov = new Krylov(space, address, size, Math.floor(0.75 * size));
  krylov.restart(new Float64Array(0));
  let count = wanted(new Float64Array(0));
  for (
    let steps = 2 * count + 12;
    count <= MOST_PAIRS * size && (yield* krylov.advanceTo(steps));
    steps += 4 + (steps >> 3)
  ) {
    const { values, vectors, residuals } = yield* krylov.ritzPairs((all) => {
      count = wanted(all.map((value) => value * unit));
      return Math.min(count + (count >> 1) + 4, all.length);
    });
    const noise = eigenRounding(size) * values[0];
    const unsettled = residuals.findIndex((residual, k) => residual > (k < count ? aim : ROUGH) * values[k] + noise);
    const settled = unsettled < 0 ? residuals.length : unsettled;
    if (settled <= count) continue;

    const found = yield* krylov.combine(vectors.subarray(0, settled * steps));
    const outside = yield* largestOutside(krylov, found, size, Math.max(values[count - 1], 64 * noise));
    if (outside === undefined) break;
    let left = 0;
    for (let j = 0; j < size; j++) left += matrix[j * size + j] / unit;
    const all = new Float64Array(size).map((_, k) => {
      const most = k < count ? values[k] : Math.max(values[Math.min(k, settled - 1)], outside);
      const value = k < count ? most : clamp(left, 0, k + 1 < size ? most : left);
      left -= value;
      return value * unit;
    });
    return {
      values: all,
      vectors: found.subarray(0, count * size),
      residuals: scaleInPlace(residuals.slice(0, count), unit),
    };
  }
  return undefined;
}

/**
 * Like `eigen`, to residuals of `aim` times each value. `wanted` may see only the first values, or none, and must then
 * ask for no more than it would of them all.
 */
export function* leadingEigen(
  matrix: Float64Array,
  size: number,
  wanted: (values: Float64Array) => number,
  aim: number,
): Steps<LeadingPairs> {
  const few = size >= LEAST_SIZE && wanted(new Float64Array(0)) <= MOST_PAIRS * size;
  const leading = few && (yield* withWorkspaceSteps((space) => iterate(space, matrix, size, wanted, aim)));
  if (leading) return leading;
  const pairs = yield* eigen(matrix, size, wanted);
  return { ...pairs, residuals: new Float64Array(size && pairs.vectors.length / size) };
}
