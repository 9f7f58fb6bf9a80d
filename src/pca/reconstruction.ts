// ‖z − Vᵀs‖² for each row z and its scores s. It is ‖z‖² − ‖s‖² where the scores have the digits that this cancels.
// Otherwise the residual is formed. The true scores minimise it, so their errors enter only squared, and where even that
// square would show, the residuals are scored in their turn.

import { type LinearMap, mapRows, type PredictOptions, predictRules, readMapInputs } from '../apply/linear-map.js';
import { eachBlock } from '../backend/cpu/accumulators/blocks.js';
import { type Design, plainDesign } from '../backend/design.js';
import { Packer } from '../backend/packer.js';
import { F64_DOT_ERROR } from '../backend/rounding.js';
import { GramianError } from '../base/errors.js';
import { clamp, roundUp } from '../base/numbers.js';
import { finish } from '../base/steps.js';
import { Job } from '../job/job.js';
import { transposeInto } from '../linalg/dense.js';
import { toDataset } from '../rows/dataset.js';
import { spreadOver } from '../rows/new-rows.js';
import { checkOptions } from '../rows/options.js';
import { paddedStride, withWorkspaceAsync } from '../simd/workspace.js';
import type { PcaModel } from './model.js';
import { sum } from './spectrum.js';

/** A block of this many values stays in cache between its steps. */
const BLOCK_VALUES = 2 ** 14;
/** Each round gains 13 digits, and deviations differ by less than 1e270. */
const MOST_ROUNDS = 22;
/** The scores' error is known as a mean over the rows, which one row may exceed by far. */
const ROW_MARGIN = 1024;

/** The span of orthonormal vectors, among rows that are centred and then multiplied by `factors`. */
interface Span {
  readonly mean: Float64Array;
  readonly meanLo?: Float64Array;
  readonly factors: Float64Array;
  readonly vectors: Float64Array;
}

/** Scores that are known, each row's within `error` of its own norm or of `typical`. */
interface Scores {
  readonly data: Float64Array;
  readonly error: number;
  readonly typical: number;
}

/** Hands `take` the rows' squared distances from a span, times their weights, a block at a time. */
export function eachDistance(
  given: Design,
  { mean, meanLo, factors, vectors }: Span,
  job: Job,
  take: (distances: Float64Array, firstRow: number) => void,
  known?: Scores,
): Promise<number> {
  const design = { ...given, shift: new Float64Array(given.width) };
  design.shift.set(mean);
  const cols = factors.length;
  const count = vectors.length / cols;
  return withWorkspaceAsync((space) => {
    const packer = new Packer(space, design, { deferChecks: true });
    const [stride, scoreStride] = [paddedStride(design.width), roundUp(count, 4)];
    const blockRows = roundUp(clamp(BLOCK_VALUES / stride, 8, 256), 4);
    const [block, scores] = [stride, scoreStride].map((length) => space.zeros(blockRows * length));
    const [toScores, fromScores] = [cols * scoreStride, count * stride].map((length) => space.zeros(length));
    const [remainders, factorsAt, ones] = [stride, stride, scoreStride].map((length) => space.zeros(length));
    const [distancesAt, scoreSquares] = [blockRows, blockRows].map((length) => space.zeros(length));
    const { f64: memory, kernels } = space;
    if (meanLo) memory.set(meanLo, remainders / 8);
    memory.set(factors, factorsAt / 8);
    memory.fill(1, ones / 8, ones / 8 + count);
    const scoring = vectors.map((entry, at) => entry * factors[at % cols]);
    const unscaled = vectors.map((entry, at) => entry && entry / factors[at % cols]);
    finish(transposeInto(scoring, cols, memory, toScores / 8, scoreStride));
    space.writeRows(unscaled, cols, fromScores, stride);
    const [rowBytes, scoreBytes] = [stride * 8, scoreStride * 8];

    const score = (rows: number) => {
      space.clear(scores, blockRows * scoreStride);
      kernels.multiplyAddF64(block, rowBytes, 8, toScores, scoreBytes, scores, scoreBytes, rows, count, cols, 1);
    };
    const measure = (rows: number, step: number) => {
      kernels.squaredLengths(block, rowBytes, rows, cols, factorsAt, distancesAt);
      kernels.squaredLengths(scores, step, rows, count, ones, scoreSquares);
    };
    /** Whether errors of this share of the scores' squares would leave the distances within the tolerance. */
    const tolerates = (rows: number, share: number, typical: number) => {
      for (let row = 0; row < rows; row++) {
        const error = share * (memory[scoreSquares / 8 + row] + typical * typical);
        if (error > job.tolerance * memory[distancesAt / 8 + row]) return false;
      }
      return true;
    };
    const subtractSquares = (rows: number, { error, typical }: Scores) => {
      measure(rows, count * 8);
      for (let row = 0; row < rows; row++) memory[distancesAt / 8 + row] -= memory[scoreSquares / 8 + row];
      return kernels.allFinite(distancesAt, rows) && tolerates(rows, ROW_MARGIN * error, typical);
    };
    const subtract = (rows: number, step: number, error: number, typical: number) => {
      kernels.multiplyAddF64(scores, step, 8, fromScores, rowBytes, block, rowBytes, rows, cols, count, -1);
      measure(rows, step);
      return tolerates(rows, 64 * error * error, typical);
    };
    return eachBlock(job, packer.stager, { total: design.data.rows, width: design.width }, (done) => {
      const rows = packer.pack('packF64', blockRows, { address: block, rowBytes });
      if (rows === 0) return 0;
      // The last column holds the root of each row's weight.
      if (meanLo)
        kernels.multiplyAddF64(
          block + (design.width - 1) * 8,
          rowBytes,
          8,
          remainders,
          rowBytes,
          block,
          rowBytes,
          rows,
          cols,
          1,
          -1,
        );
      if (known) memory.set(known.data.subarray(done * count, (done + rows) * count), scores / 8);
      let settled = known && (subtractSquares(rows, known) || subtract(rows, count * 8, job.tolerance, known.typical));
      for (let round = 0; !settled && round < MOST_ROUNDS; round++) {
        score(rows);
        settled = subtract(rows, scoreBytes, F64_DOT_ERROR, 0);
      }
      take(memory.subarray(distancesAt / 8, distancesAt / 8 + rows), done);
      return rows;
    });
  });
}

/** `toScores` must not whiten. */
export async function squaredDistances(
  { components, explainedVariance, scale, mean, meanRemainder, deviation }: PcaModel,
  toScores: LinearMap,
  input: unknown,
  options: PredictOptions,
): Promise<Float64Array> {
  checkOptions('reconstructionError', options, predictRules);
  const job = new Job(options);
  const given = await job.run(readMapInputs('reconstructionError', toScores, input, options));
  const { x, total } = given;
  const { rows: count, cols } = components;
  const [scores, distances] = [new Float64Array(x.rows * count), new Float64Array(total)];
  if (x.rows === 0) return distances.fill(Number.NaN);
  const error = await mapRows('reconstructionError', toScores, x, options, scores, ROW_MARGIN);
  const design = plainDesign(finish(toDataset({ x }, 'refuse')), toScores.basis);
  const factors = mean.map((_, j) => 1 / (scale?.[j] ?? 1));
  const needsRemainder = meanRemainder.some((lo, j) => Math.abs(lo) > F64_DOT_ERROR * deviation[j]);
  const span = { mean, meanLo: needsRemainder ? meanRemainder : undefined, factors, vectors: components.data };
  const known = { data: scores, error: Math.max(error, F64_DOT_ERROR), typical: Math.sqrt(sum(explainedVariance)) };
  const take = (found: Float64Array, first: number) => {
    if (found.includes(Number.POSITIVE_INFINITY)) {
      const index = first + found.indexOf(Number.POSITIVE_INFINITY);
      const row = given.places?.[index] ?? index;
      const message = `The reconstruction error of row ${row} overflows float64. Rescale x.`;
      throw new GramianError('OUT_OF_RANGE', message, { row });
    }
    distances.set(found, first);
  };
  if (count < cols) await eachDistance(design, span, job, take, known);
  await job.run(spreadOver(given, distances, 1));
  return distances;
}
