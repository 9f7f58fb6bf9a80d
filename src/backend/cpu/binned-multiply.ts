// Z times one vector, for many functions of one input. On each bin their sum is a single short polynomial.

import { tabulate } from '../../base/floats.js';
import { Wide, widen } from '../../base/wide.js';
import type { BasisProgram, Pieces } from '../../basis/program.js';
import type { Job } from '../../job/job.js';
import { dot } from '../../linalg/dense.js';
import { Stager } from '../../rows/stager.js';
import { type Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { ProductPass } from '../backend.js';
import type { Design } from '../design.js';
import { F64_DOT_ERROR } from '../rounding.js';
import { eachBlock } from './accumulators/blocks.js';
import { axisOf, Interpolator, interpolationError, repaysBins } from './methods/interpolator.js';

/** With fewer functions the general kernel is as fast. */
const LEAST_FUNCTIONS = 16;

export function suitsBinnedMultiply(design: Design, vectors: Float64Array): boolean {
  return vectors.length === design.width && design.features >= LEAST_FUNCTIONS && repaysBins(design);
}

/** One row a bin: its centre, its rate, and its polynomial from the constant up. */
function* collapse(space: Workspace, { program, shift, features }: Design, pieces: Pieces, vector: Float64Array) {
  const interpolator = new Interpolator(space, program as BasisProgram, pieces);
  const constant = new Wide(vector[features]).addDot(widen(shift), 0, widen(vector), 0, features, -1).hi;
  const length = pieces.degree + 3;
  const table = new Float64Array(pieces.count * length);
  let widest = 0;
  for (let bin = 0; bin < pieces.count; bin++) {
    const axis = axisOf(pieces, bin);
    const { first, cols } = interpolator.fit(axis);
    table.set([axis.center, axis.rate, constant], bin * length);
    for (let k = 0, at = interpolator.coefficients / 8; k <= pieces.degree; k++, at += interpolator.stride)
      table[bin * length + 2 + k] += dot(space.f64.subarray(at, at + cols), vector.subarray(first));
    widest = Math.max(widest, cols);
    yield;
  }
  return { table, widest };
}

/** The last bin that starts at or before `value`. */
function findBin(edges: Float64Array, value: number): number {
  let bin = 0;
  for (let span = edges.length - 1; span > 1; span -= span >> 1) {
    const half = span >> 1;
    // A product, since a branch here could not be predicted.
    bin += half * Number(edges[bin + half] <= value);
  }
  return bin;
}

function evaluate(x: Float64Array, edges: Float64Array, table: Float64Array, output: Float64Array): void {
  const bins = edges.length - 1;
  const length = (table.length / bins) | 0;
  const [least, greatest] = [edges[0], edges[bins]];
  const density = bins / (greatest - least);
  for (let row = 0; row < x.length; row++) {
    const value = Math.min(Math.max(x[row], least), greatest);
    let bin = Math.min(((value - least) * density) | 0, bins - 1);
    // The guess is right for even bins, but for rounding.
    if (value < edges[bin] || value >= edges[bin + 1]) bin = findBin(edges, value);
    const start = bin * length;
    const s = (value - table[start]) * table[start + 1];
    let sum = 0;
    for (let at = start + length - 1; at > start + 1; at--) sum = sum * s + table[at];
    output[row] = sum;
  }
}

/** Like `cpuMultiply`, but its errors are absolute, so large coefficients may need the general kernel after all. */
export function binnedMultiply(
  design: Design,
  vector: Float64Array,
  output: Float64Array,
  job: Job,
): Promise<ProductPass> {
  return withWorkspaceAsync(async (space) => {
    const { data, features, shift } = design;
    const program = design.program as BasisProgram;
    const pieces = program.pieces?.() as Pieces;
    const { table, widest } = await job.run(collapse(space, design, pieces, vector));
    const edges = tabulate(pieces.count + 1, pieces.edge);
    const stager = new Stager(space, data, 1);
    const count = await eachBlock(job, stager, { total: data.rows, width: 2 }, (done) =>
      stager.readSlab((rows) =>
        evaluate(space.f64.subarray(stager.x / 8, stager.x / 8 + rows), edges, table, output.subarray(done)),
      ),
    );
    const peak = shift.map((by) => 1 + Math.abs(by));
    // The errors of the functions that meet in a bin may all have one sign.
    const valueError = shift.map((_, j) =>
      j < features ? interpolationError(program, pieces, j) * Math.sqrt(widest * count) : 0,
    );
    return { count, rounding: F64_DOT_ERROR, energy: peak.map((size) => count * size * size), peak, valueError };
  });
}
