// ZᵀZ on the GPU. Each block's totals are folded into double-double sums there, which are read back once.
import fold from '../../../shaders/fold.wgsl';
import gramExact from '../../../shaders/gram-exact.wgsl';
import gramF32 from '../../../shaders/gram-f32.wgsl';
import reduce from '../../../shaders/reduce.wgsl';
import { clamp } from '../../base/numbers.js';
import { inTurn, type Steps } from '../../base/steps.js';
import { wideArray } from '../../base/wide.js';
import type { Job } from '../../job/job.js';
import type { GramSums, Noise } from '../backend.js';
import { type Design, isWeighted } from '../design.js';
import type { Precision } from '../diagnostics.js';
import { f32ProductNoise, foldingNoise, RUN_ROWS, SAFETY, valueStep } from '../rounding.js';
import { openByteSource } from './byte-source.js';
import type { CallRows } from './call-rows.js';
import { type GramTiling, type GramTuning, gramGrid, gramTiling, runLength, USUAL_TUNING } from './gram-plan.js';
import { threads, WIDE_WORK } from './grid.js';
import type { Bytes, GpuSession } from './session.js';
import { type BlockSource, FixedPointSource, type Statistics } from './source.js';

/** Of shaders/reduce.wgsl. */
const SPLITS_PER_THREAD = 32;

/** Everything that differs between the precisions. */
interface GramKernel {
  readonly tiling: GramTiling;
  /** Entries along a thread's tile. */
  readonly edge: number;
  /** The 96-bit totals of shaders/lib/totals.wgsl. */
  readonly totals: Bytes;
  record(z: GPUBuffer, rows: number, seed: number): void;
}

async function floatKernel(
  session: GpuSession,
  source: BlockSource,
  width: number,
  tuning: GramTuning,
): Promise<GramKernel> {
  const tiling = gramTiling(width, tuning.sides);
  const { octets, tiles, side } = tiling;
  const entries = tiles * 64;
  const totals = { buffer: session.buffer(entries * 12), size: entries * 12 };
  const mostRuns = Math.floor(session.blockBytes / (entries * 4));
  // A block is summed in slices whose partial sums fit in a buffer.
  const sliceRows = clamp(mostRuns, 1, Math.ceil(source.blockRows / RUN_ROWS)) * RUN_ROWS;
  const shortest = sliceRows / 32 <= mostRuns ? 32 : RUN_ROWS;
  const runRows = runLength(tiling, sliceRows, [shortest, RUN_ROWS], tuning.groups);
  const partials = session.buffer((sliceRows / runRows) * entries * 4);
  const [kernel, reducer] = await Promise.all([session.kernel(gramF32, { SIDE: side }), session.kernel(reduce)]);
  const record: GramKernel['record'] = (buffer, blockRows, seed) => {
    for (let done = 0; done < blockRows; done += sliceRows) {
      const [rows, z] = [Math.min(sliceRows, blockRows - done), { buffer, offset: done * source.stride * 16 }];
      const parameters = { rows, stride: source.stride, octets, tiles, runRows, seed: seed + done };
      session.dispatch(kernel, gramGrid(tiling, rows, runRows, 64), parameters, { z, partials });
      const splits = Math.ceil(rows / runRows);
      const grid = threads(entries * Math.ceil(splits / SPLITS_PER_THREAD), 4 * SPLITS_PER_THREAD);
      session.dispatch(reducer, grid, { entries, splits }, { partials, totals });
    }
  };
  return { tiling, edge: 8, totals, record };
}

/** The two words of a 64-bit value go through the kernel as neighbouring 32-bit columns. */
async function exactKernel(
  session: GpuSession,
  source: BlockSource,
  columns: number,
  valueBytes: number,
  tuning: GramTuning,
): Promise<GramKernel> {
  const tiling = gramTiling(columns * valueBytes, tuning.sides);
  const { octets, tiles, side } = tiling;
  const edge = 8 / valueBytes;
  const entries = tiles * edge * edge;
  const totals = { buffer: session.buffer(entries * 12), size: entries * 12 };
  // Each run ends in atomic additions, of which single bytes need 16 times as many.
  const runRows = runLength(tiling, source.blockRows, [valueBytes === 1 ? 512 : 64, 4096], tuning.groups);
  const kernel = await session.kernel(gramExact, { SIDE: side });
  const fixed = { stride: source.stride, octets, tiles, runRows, entries, valueBytes };
  const record: GramKernel['record'] = (z, rows) =>
    session.dispatch(kernel, gramGrid(tiling, rows, runRows, 16), { ...fixed, rows }, { z, totals });
  return { tiling, edge, totals, record };
}

function noiseOf(design: Design, precision: Precision, found: Statistics, blocks: number): Noise {
  const { count, peak, unit, energy, squaredEnergies, valueError } = found;
  // A column of zeros is not rounded, and without weights nor is the column of ones.
  const isExact = (j: number) => peak[j] === 0 || (j === design.width - 1 && !isWeighted(design));
  const products = unit.map((size, j) => {
    // Random rounding adds its own variance to the diagonal.
    const rounding = isExact(j) ? 0 : valueStep(precision) * Math.sqrt(count);
    const summing = precision === 'f32' ? f32ProductNoise(squaredEnergies[j]) : foldingNoise(energy[j], blocks);
    return (rounding + summing) * size;
  });
  const values = unit.map((size, j) => (isExact(j) ? 0 : SAFETY * valueStep(precision) * size + valueError[j]));
  return { products, values };
}

/** Spreads each of the packed triangles that the device wrote over a square. */
function* unpack(data: ArrayBuffer, width: number, squares: Float64Array[]): Steps<void> {
  const count = (width * (width + 1)) / 2;
  for (const [index, square] of squares.entries()) {
    const packed = new Float64Array(data, 8 * index * count, count);
    yield* inTurn(width, 8 * width, (i) => {
      const start = (i * (i + 1)) / 2;
      square.set(packed.subarray(start, start + i + 1), i * width);
    });
  }
}

export async function gpuGram(
  session: GpuSession,
  call: CallRows,
  design: Design,
  precision: Precision,
  job: Job,
  tuning = USUAL_TUNING,
): Promise<GramSums> {
  const { width } = design;
  const words = precision === 'i64' ? 2 : 1;
  const count = (width * (width + 1)) / 2;
  const onDevice = session.zeros(count * 16);
  const source = await (precision === 'i8'
    ? openByteSource(session, call, design)
    : FixedPointSource.open(session, call, design, { words }));
  const [{ tiling, edge, totals, record }, folder] = await Promise.all([
    precision === 'f32'
      ? floatKernel(session, source, width, tuning)
      : exactKernel(session, source, width * words, precision === 'i8' ? 1 : 4, tuning),
    session.kernel(fold),
  ]);
  const shape = { width, height: width, count, entries: totals.size / 12, words, tiles: tiling.tiles, edge };

  let blocks = 0;
  for await (const { z, peaks, first, rows } of source.blocks(job)) {
    session.clear(totals);
    record(z, rows, first);
    const storage = { sums: onDevice, totals, rowPeaks: peaks ?? z, columnPeaks: peaks ?? z };
    const parameters = { ...shape, hasUnits: peaks ? 1 : 0 };
    session.dispatch(folder, threads(width * width, WIDE_WORK / 2), parameters, storage);
    blocks++;
  }
  const sums = wideArray(width ** 2);
  const parts = precision === 'f32' ? [sums.hi] : [sums.hi, sums.lo];
  const wanted = { ...onDevice, size: parts.length * count * 8 };
  const found = await source.finish(wanted, (data) => job.run(unpack(data, width, parts)), job);
  const noise = noiseOf(design, precision, found, blocks);
  return { count: found.count, shift: source.shift, sums, peak: found.peak, noise };
}
