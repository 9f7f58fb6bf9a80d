// The functions of one input as short polynomials, bin by bin.

import { floats } from '../../../base/floats.js';
import { EPSILON_64, roundUp } from '../../../base/numbers.js';
import { bindProgram } from '../../../basis/bind.js';
import type { BasisProgram, Evaluate, Pieces } from '../../../basis/program.js';
import { SPARE_ROWS } from '../../../rows/stager.js';
import { paddedStride, type Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';

/** A bin costs about as much as this many rows, for each term of its polynomials. */
const ROWS_PER_TERM = 8;
const MOST_BINS = 1 << 14;
/** Under this, a function that is not exactly a polynomial on a bin is left out of it. */
export const NEGLIGIBLE = 1e-17;

/** A bin's own coordinate is s = (x − center)·rate, which lies within ±1. */
export interface Axis {
  readonly center: number;
  readonly rate: number;
}

export function axisOf({ edge }: Pieces, bin: number): Axis {
  const [left, right] = [edge(bin), edge(bin + 1)];
  return { center: left / 2 + right / 2, rate: 2 / (right - left) };
}

/** Whether a design has bins, and enough rows to repay them. */
export function repaysBins({ program, data, features }: Design): boolean {
  if (!program?.pieces) return false;
  const pieces = program.pieces();
  const { count, degree } = pieces;
  if (!(count <= MOST_BINS && count * (degree + 1) * ROWS_PER_TERM <= data.rows && features > degree)) return false;
  for (let bin = 0; bin < count; bin++) {
    const { center, rate } = axisOf(pieces, bin);
    // Interpolation needs points that float64 can place.
    if (!(Math.abs(center * rate) < 1e12)) return false;
  }
  return true;
}

/** The most that function `index` differs from its polynomials. They magnify errors at the nodes under threefold. */
export function interpolationError(program: BasisProgram, pieces: Pieces, index: number): number {
  return pieces.error + 3 * program.error(index, 1, false) + 4 * (pieces.degree + 1) * EPSILON_64;
}

/** Turns values at the nodes, `stride` apart, into coefficients of 1, s, s², …, by divided differences. */
function interpolate(memory: Float64Array, at: number, stride: number, cols: number, nodes: Float64Array): void {
  const degree = nodes.length - 1;
  for (let level = 1; level <= degree; level++) {
    for (let k = degree; k >= level; k--) {
      const factor = 1 / (nodes[k] - nodes[k - level]);
      for (let j = at + k * stride, end = j + cols; j < end; j++) memory[j] = (memory[j] - memory[j - stride]) * factor;
    }
  }
  for (let level = degree - 1; level >= 0; level--) {
    for (let j = at + level * stride, node = nodes[level]; j < at + degree * stride; j += stride - cols)
      for (const end = j + cols; j < end; j++) memory[j] -= node * memory[j + stride];
  }
}

/** Finds the polynomials of one bin after another, for the run of functions that matter on it. */
export class Interpolator {
  readonly stride: number;
  /** One row a power, and one column a function of the run. Columns up to the next multiple of 4 are 0. */
  readonly coefficients: number;
  private readonly points: number;
  private readonly values: number;
  private readonly nodes: Float64Array;
  private readonly evaluate: Evaluate;

  constructor(
    private readonly space: Workspace,
    private readonly program: BasisProgram,
    private readonly pieces: Pieces,
  ) {
    const terms = pieces.degree + 1;
    this.stride = paddedStride(program.count);
    this.coefficients = space.zeros(terms * this.stride);
    this.points = space.zeros(terms + SPARE_ROWS);
    this.values = space.allocate((terms + SPARE_ROWS) * program.count);
    this.nodes = floats(terms);
    this.evaluate = bindProgram(program, space, 1, terms, false);
  }

  fit({ center, rate }: Axis): { first: number; cols: number } {
    const { nodes, stride } = this;
    const { count } = this.program;
    const memory = this.space.f64;
    const [values, to] = [this.values >>> 3, this.coefficients >>> 3];
    for (let k = 0; k < nodes.length; k++) {
      const point = center + Math.cos((Math.PI * (k + 0.5)) / nodes.length) / rate;
      memory[this.points / 8 + k] = point;
      nodes[k] = (point - center) * rate;
    }
    this.evaluate(this.points, nodes.length, this.values, 0);
    const least = this.pieces.error && NEGLIGIBLE;
    const last = values + (nodes.length - 1) * count;
    // No function rises from nothing and falls back within a bin, so the outer nodes tell.
    const matters = (j: number) => memory[values + j] > least || memory[last + j] > least;
    let [first, end] = [0, count];
    while (first < end && !matters(first)) first++;
    while (first < end && !matters(end - 1)) end--;
    const cols = end - first;
    for (let k = 0; k < nodes.length; k++) {
      memory.copyWithin(to + k * stride, values + k * count + first, values + k * count + end);
      for (let j = cols; j < roundUp(cols, 4); j++) memory[to + k * stride + j] = 0;
    }
    interpolate(memory, to, stride, cols, nodes);
    return { first, cols };
  }
}
