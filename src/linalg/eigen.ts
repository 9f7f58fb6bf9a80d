// Eigenvalues of a symmetric matrix, and its leading eigenvectors.
// The QL sweeps are recorded, and undone on just the wanted vectors. That costs O(n²) a vector, as inverse iteration
// does, but the vectors are orthogonal by construction, however the eigenvalues cluster.

import { EPSILON_64, powerOfTwoBelow } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { paddedStride, type Workspace, withWorkspaceSteps } from '../simd/workspace.js';
import { largestMagnitude, scaleInPlace } from './dense.js';

const SWEEPS_PER_STEP = 64;
/** Vectors that are found together, and stay in cache meanwhile. */
const STRIP = 32;

export interface Eigenpairs {
  /** All of them, largest first. */
  readonly values: Float64Array;
  /** Unit vectors for the leading values, end to end. */
  readonly vectors: Float64Array;
}

interface Sweep {
  readonly first: number;
  readonly rotations: Float64Array;
}

/** The error of the eigenvalues and residuals that `eigen` returns, relative to the largest eigenvalue. */
export function eigenRounding(size: number): number {
  return EPSILON_64 * (8 + 3 * Math.sqrt(size));
}

/** One implicit QL step with Wilkinson's shift on rows `first` to `end`. */
function sweep(diagonal: Float64Array, beside: Float64Array, first: number, end: number): Sweep {
  const rotations = new Float64Array(2 * (end - first));
  const half = (diagonal[first + 1] - diagonal[first]) / (2 * beside[first]);
  let lead =
    diagonal[end] - diagonal[first] + beside[first] / (half + (half < 0 ? -1 : 1) * Math.sqrt(half * half + 1));
  let sine = 1;
  let cosine = 1;
  let carried = 0;
  for (let i = end - 1, at = 0; i >= first; i--) {
    const bulge = sine * beside[i];
    const kept = cosine * beside[i];
    const length = Math.sqrt(bulge * bulge + lead * lead);
    beside[i + 1] = length;
    sine = length && bulge / length;
    cosine = length ? lead / length : 1;
    const lower = diagonal[i + 1] - carried;
    const mixed = (diagonal[i] - lower) * sine + 2 * cosine * kept;
    carried = sine * mixed;
    diagonal[i + 1] = lower + carried;
    lead = cosine * mixed - kept;
    rotations[at++] = cosine;
    rotations[at++] = sine;
  }
  diagonal[first] -= carried;
  beside[first] = lead;
  beside[end] = 0;
  return { first, rotations };
}

/** Leaves the eigenvalues on the diagonal, in no order. */
function* diagonalize(diagonal: Float64Array, beside: Float64Array): Steps<Sweep[]> {
  const size = diagonal.length;
  const negligible = EPSILON_64 * Math.max(largestMagnitude(diagonal), largestMagnitude(beside));
  const sweeps: Sweep[] = [];
  for (let first = 0; first < size - 1; ) {
    let end = first;
    while (end < size - 1 && Math.abs(beside[end]) > negligible) end++;
    if (end === first) first++;
    else if (sweeps.push(sweep(diagonal, beside, first, end)) % SWEEPS_PER_STEP === 0) yield;
  }
  return sweeps;
}

/** The vectors of the eigenvalues on these rows of the diagonal. `sweeps` has the last first. */
function* vectorsOf(
  space: Workspace,
  reflectors: number,
  size: number,
  sweeps: Sweep[],
  rows: number[],
): Steps<Float64Array> {
  const kernels = space.kernels;
  const vectors = new Float64Array(rows.length * size);
  const stride = paddedStride(Math.min(rows.length, STRIP));
  const [strip, rotationsAt] = [space.allocate(size * stride), space.allocate(2 * size)];
  const memory = space.f64;
  // Sweeps that came after an eigenvalue settled leave its vector alone, so vectors go in the order of their rows.
  const order = Array.from(rows.keys()).sort((i, j) => rows[i] - rows[j]);
  for (let start = 0; start < order.length; start += STRIP) {
    const own = order.slice(start, start + STRIP);
    const cols = own.length;
    space.clear(strip, size * stride);
    for (let col = 0; col < cols; col++) memory[strip / 8 + rows[own[col]] * stride + col] = 1;
    const earlier = sweeps.filter(({ first }) => first <= rows[own[cols - 1]]);
    yield* inTurn(earlier.length, (size * cols) / 4, (index) => {
      const { first, rotations } = earlier[index];
      memory.set(rotations, rotationsAt / 8);
      kernels.applyRotations(rotationsAt, rotations.length / 2, first, strip, stride * 8, cols);
    });
    yield* inTurn(size - 1, (size * cols) / 4, (index) => {
      const k = size - 2 - index;
      kernels.applyReflector(reflectors + k * paddedStride(size) * 8, k + 1, size, strip, stride * 8, cols);
    });
    yield* inTurn(cols, size, (col) => {
      for (let j = 0, to = own[col] * size, from = (strip >>> 3) + col; j < size; j++)
        vectors[to + j] = memory[from + j * stride];
    });
  }
  return vectors;
}

/**
 * Writes a symmetric matrix to padded rows, divided by the power of two that brings it near 1, and returns that power.
 * The kernels read no further left than the 4 × 4 blocks on the diagonal.
 */
export function* writeScaled(space: Workspace, matrix: Float64Array, size: number, address: number): Steps<number> {
  const upperPart = (row: number) => matrix.subarray(row * size + (row & ~3), (row + 1) * size);
  let largest = 0;
  yield* inTurn(size, size / 2, (row) => {
    largest = Math.max(largest, largestMagnitude(upperPart(row)));
  });
  const unit = powerOfTwoBelow(largest) || 1;
  yield* inTurn(size, size / 2, (row) => {
    const start = address / 8 + row * paddedStride(size);
    const copy = space.f64.subarray(start + (row & ~3), start + size);
    copy.set(upperPart(row));
    scaleInPlace(copy, 1 / unit);
  });
  return unit;
}

/** `wanted` sees the eigenvalues, and says where the vectors to find end. They start at `first`. */
export function* eigen(
  matrix: Float64Array,
  size: number,
  wanted: (values: Float64Array) => number,
  first = 0,
): Steps<Eigenpairs> {
  return yield* withWorkspaceSteps(function* (space) {
    const kernels = space.kernels;
    const stride = paddedStride(size);
    const a = space.zeros((size + 1) * stride);
    const besideAt = space.zeros(size);
    const scratch = space.zeros(3 * stride);
    const unit = yield* writeScaled(space, matrix, size, a);
    yield* inTurn(size, (size * size) / 4, (k) => kernels.tridiagonalize(a, stride * 8, size, besideAt, scratch, k));

    const diagonal = space.readRows(a, stride + 1, size, 1);
    const sweeps = yield* diagonalize(diagonal, space.readRows(besideAt, 1, size, 1));
    const order = Array.from(diagonal.keys()).sort((i, j) => diagonal[j] - diagonal[i]);
    const values = Float64Array.from(order, (i) => diagonal[i] * unit);

    const rows = order.slice(first, wanted(values));
    return { values, vectors: yield* vectorsOf(space, a, size, sweeps.reverse(), rows) };
  });
}
