// ZᵀZ on the GPU. Totals stay there until the end, or until a block needs a new scale.
import gramExact from '../../../shaders/gram-exact.wgsl';
import gramF32 from '../../../shaders/gram-f32.wgsl';
import { clamp, roundUp } from '../../base/numbers.js';
import { inTurn } from '../../base/steps.js';
import { Wide, type WideArray, wideArray } from '../../base/wide.js';
import type { Job } from '../../job/job.js';
import type { Workspace } from '../../simd/workspace.js';
import type { GramSums, Noise } from '../backend.js';
import type { Design } from '../design.js';
import type { Precision } from '../diagnostics.js';
import { f32ProductNoise, LOW_WORD_BITS, RUN_ROWS, SAFETY, valueStep } from '../rounding.js';
import { centeredOnRange } from './basis-source.js';
import { ByteSource, bytesOf } from './byte-source.js';
import {
  type GramTiling,
  type GramTuning,
  gramGroups,
  gramTiling,
  runLength,
  totalIndex,
  usualTuning,
} from './gram-plan.js';
import { maxBlockRows, openSource } from './open-source.js';
import type { GpuSession } from './session.js';
import { type BlockSource, blockBytes, type DeviceBlock, submissionWork, uploadBlocks, type Words } from './source.js';
import { GpuTotals } from './totals.js';

const PARTIAL_BYTES = 64 << 20;
const SIGNED_DIGITS = 0x80808080;

/** Everything that differs between the precisions. */
interface GramPass {
  readonly source: BlockSource;
  readonly shift: Float64Array;
  readonly blockRows: number;
  readonly tiling: GramTiling;
  /** Entries along a thread's tile. */
  readonly edge: number;
  readonly words: Words;
  readonly totals: GpuTotals;
  record(block: DeviceBlock, done: number): void;
}

/** One more row than there is lets the first block show that it is also the last. */
function wholeRuns(rows: number, design: Design): number {
  return clamp(Math.floor(rows / RUN_ROWS) * RUN_ROWS, RUN_ROWS, roundUp(design.data.rows + 1, RUN_ROWS));
}

async function floatPass(session: GpuSession, space: Workspace, design: Design, tuning: GramTuning): Promise<GramPass> {
  const tiling = gramTiling(design.width, tuning.sides);
  const { octets, tiles, side } = tiling;
  const totals = new GpuTotals(session, tiles * 64);
  const maxRuns = Math.floor(Math.min(PARTIAL_BYTES, session.context.bindingBytes) / (totals.entries * 4));
  const blockRows = wholeRuns(Math.min(maxBlockRows(session, design, totals.entries), maxRuns * RUN_ROWS), design);
  const shortest = blockRows / 32 <= maxRuns ? 32 : RUN_ROWS;
  const runRows = runLength(tiling, blockRows, [shortest, RUN_ROWS], tuning.groups);
  const partials = session.buffer((blockRows / runRows) * totals.entries * 4);
  const compiling = session.kernel(gramF32, { SIDE: side });
  const [kernel, reducer] = await Promise.all([compiling, GpuTotals.reducer(session)]);
  const source = await openSource(session, space, design, { blockRows, words: 1 });
  const record = ({ buffer, rows }: DeviceBlock, seed: number) => {
    const parameters = { rows, stride: source.stride, octets, tiles, runRows, seed };
    const runs = Math.ceil(rows / runRows);
    session.dispatch(kernel, gramGroups(tiling, rows, runRows), parameters, { z: buffer, partials });
    totals.addPartials(reducer, partials, runs);
  };
  return { source, shift: design.shift, blockRows, tiling, edge: 8, words: 1, totals, record };
}

async function exactPass(
  session: GpuSession,
  space: Workspace,
  design: Design,
  precision: Precision,
  tuning: GramTuning,
): Promise<GramPass> {
  const bytes = precision === 'i8' ? bytesOf(design) : undefined;
  // The two words of a 64-bit value go through the kernel as neighbouring 32-bit columns.
  const words = precision === 'i64' ? 2 : 1;
  const valueBytes = bytes ? 1 : 4;
  const tiling = gramTiling(design.width * valueBytes * words, tuning.sides);
  const { octets, tiles, side } = tiling;
  const edge = 8 / valueBytes;
  const totals = new GpuTotals(session, tiles * edge * edge);
  const rowWork = tiles * 16;
  const byteRows = Math.min(blockBytes(session) / roundUp(design.width, 16), submissionWork(session) / rowWork);
  const blockRows = wholeRuns(bytes ? byteRows : maxBlockRows(session, design, rowWork, words), design);
  // Each run ends in atomic additions, of which single bytes need 16 times as many.
  const runRows = runLength(tiling, blockRows, [bytes ? 512 : 64, 4096], tuning.groups);
  const byteSource = bytes && new ByteSource(session, design, bytes, blockRows);
  const kernel = await session.kernel(gramExact, { SIDE: side });
  const source = byteSource ?? (await openSource(session, space, design, { blockRows, words, exact: true }));
  const digits = byteSource ? { bias: 0, flip: byteSource.flip } : { bias: SIGNED_DIGITS, flip: SIGNED_DIGITS };
  const fixed = { stride: source.stride, octets, tiles, runRows, entries: totals.entries, valueBytes, ...digits };
  const record = ({ buffer, rows }: DeviceBlock) =>
    session.dispatch(
      kernel,
      gramGroups(tiling, rows, runRows),
      { ...fixed, rows },
      { z: buffer, totals: totals.buffer },
    );
  return { source, shift: byteSource?.shift ?? design.shift, blockRows, tiling, edge, words, totals, record };
}

/** Adds the GPU's totals, unscaled, to the sums. */
function collect(
  { totals, tiling, edge, words }: GramPass,
  scale: Float64Array,
  sums: WideArray,
  job: Job,
): Promise<void> {
  const width = scale.length;
  const sum = new Wide();
  const wordUnits = [1, 2 ** -LOW_WORD_BITS, 2 ** (-2 * LOW_WORD_BITS)];
  const addRow = (total: (entry: number) => Wide, i: number) => {
    for (let j = 0, at = i * width; j <= i; j++, at++) {
      sum.load(sums, at);
      for (let part = 0; part < words * words; part++) {
        const { hi, lo } = total(totalIndex(tiling, edge, i * words + (part >> 1), j * words + (part & 1)));
        const unit = wordUnits[(part >> 1) + (part & 1)] / (scale[i] * scale[j]);
        sum.add(hi * unit, lo * unit);
      }
      sum.store(sums, at);
    }
  };
  return totals.read((total) => job.run(inTurn(width, 8 * words * words * width, (i) => addRow(total, i))));
}

async function noiseOf(
  source: BlockSource,
  design: Design,
  precision: Precision,
  count: number,
): Promise<Noise & { peak: Float64Array }> {
  const { peak, energy, squaredEnergies, evaluationError } = await source.statistics();
  // A column of zeros is not rounded, and without weights nor is the column of ones.
  const isExact = (j: number) => peak[j] === 0 || (j === design.width - 1 && !design.data.weights);
  const products = source.scale.map((scale, j) => {
    // Random rounding adds its own variance to the diagonal.
    const rounding = isExact(j) ? 0 : valueStep(precision) * Math.sqrt(count);
    const summing = precision === 'f32' ? f32ProductNoise(squaredEnergies[j]) : 1e-15 * Math.sqrt(energy[j]);
    return (rounding + summing) / scale;
  });
  const values = source.scale.map((scale, j) =>
    isExact(j) ? 0 : (SAFETY * valueStep(precision)) / scale + evaluationError[j],
  );
  return { products, values, peak };
}

export async function gpuGram(
  session: GpuSession,
  space: Workspace,
  design: Design,
  precision: Precision,
  job: Job,
  tuning = usualTuning(session.context.software),
): Promise<GramSums> {
  const centered = centeredOnRange(design);
  const pass = await (precision === 'f32'
    ? floatPass(session, space, centered, tuning)
    : exactPass(session, space, centered, precision, tuning));
  const { source, blockRows } = pass;
  const sums = wideArray(design.width ** 2);
  let scale = source.scale;
  let count = 0;
  for await (const block of uploadBlocks(session, source, job, { blockRows, totalRows: design.data.rows })) {
    if (block.scale !== scale && count > 0) {
      await collect(pass, scale, sums, job);
      pass.totals.reset();
    }
    scale = block.scale;
    session.scoped(() => pass.record(block, count));
    count += block.rows;
  }
  await collect(pass, scale, sums, job);
  count = source.counted ?? count;
  const { peak, ...noise } = await noiseOf(source, design, precision, count);
  return { count, shift: pass.shift, sums, peak, noise };
}
