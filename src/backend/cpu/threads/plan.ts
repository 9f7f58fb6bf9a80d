// Whether a pass is worth sharing, and in what pieces. Times are rough ones for a desktop core: only ratios matter.
import { roundUp } from '../../../base/numbers.js';
import { mayDropRows } from '../../../rows/dataset.js';
import type { Design } from '../../design.js';
import { runRowsOf } from '../accumulators/share.js';
import { outputsOf, type Summation } from '../accumulators/summation.js';
import { canCross } from './chunks.js';
import { pool } from './pool.js';

/** Nanoseconds to copy a value, to pack one, to evaluate a basis function, and for a float64 multiply-add. */
const COPY_NS = 0.5;
const PACK_NS = 0.4;
const BASIS_NS = 2;
const PRODUCT_NS = 0.075;
/** The same for a row's link. */
const LINK_NS = 15;
/** Each rung's multiply-adds, in those of float64. */
const GRAM_WORK = { i8: 0.25, f32: 0.5, f64: 1, preconditioned: 2, extended: 4 };
const PRODUCT_WORK = { f32: 0.5, f64: 1, extended: 10 };

const CHUNK_MS = 0.5;
const LEAST_CHUNKS = 4;
/** A chunk may be larger only beside totals that are larger still. */
const GREATEST_CHUNK_BYTES = 16 << 20;
/** Each worker has totals of its own, and together they stay under this. */
const TOTALS_BYTES = 1 << 30;

export interface Plan {
  /** For one thread. */
  readonly ms: number;
  /** The most that workers could save of it. */
  readonly gainMs: number;
  readonly chunkRows: number;
  /** Chunks that a worker may hold, so that it has the next at hand while the calling thread is busy. */
  readonly queue: number;
  /** The workers that the calling thread can copy rows for. */
  readonly useful: number;
}

function rowNanoseconds({ width, features, program, link }: Design, summation: Summation): number {
  if (summation.kind === 'chebyshev') return 0.25 * width;
  if (summation.kind === 'splines') return 4 * (program?.sections?.length ?? 1) ** 2;
  const reading = width * PACK_NS + (program ? features * BASIS_NS : 0) + (link ? LINK_NS : 0);
  if (summation.kind === 'levels') return reading + width * (summation.sizes.length + 1) * (1 + summation.slices);
  if ('operand' in summation) {
    const { count, arithmetic } = summation.operand;
    const vectors = summation.kind === 'products' ? 2 * roundUp(count, 4) : count;
    return reading + width * vectors * PRODUCT_WORK[arithmetic] * PRODUCT_NS;
  }
  const work = GRAM_WORK[summation.kind] * (summation.kind === 'extended' ? summation.slices : 1);
  return reading + ((width * (width + 4)) / 2) * PRODUCT_NS * work;
}

/** Undefined for a pass that should stay on the calling thread. */
export function planThreads(design: Design, summation: Summation, threads?: number): Plan | undefined {
  const { data, width, targets, program } = design;
  if (threads === 1 || (program && !canCross(program))) return undefined;
  const outputs = outputsOf(summation);
  // A chunk's outputs have a known place only if every row has some.
  if (outputs > 0 && mayDropRows(data)) return undefined;
  const values = data.x.cols + targets + (data.weights ? 1 : 0) + outputs;
  const rowNs = values * COPY_NS + rowNanoseconds(design, summation);
  const ms = (data.rows * rowNs) / 1e6;
  // A worker's rows are copied twice more, and from one core's cache to another's.
  const gainMs = ms - (2 * data.rows * values * COPY_NS) / 1e6;
  if (gainMs < pool.leastGainMs) return undefined;
  const runRows = runRowsOf(design, summation);
  const chunkRows = runRows * Math.max(1, Math.round((CHUNK_MS * 1e6) / rowNs / runRows));
  const chunks = data.rows / chunkRows;
  const side = summation.kind === 'levels' ? summation.sizes.reduce((sum, size) => sum + size, width) : width;
  const totalsBytes = 40 * side * (summation.kind === 'products' ? summation.operand.count : outputs ? 1 : side);
  const chunkBytes = chunkRows * values * 8;
  if (chunks < LEAST_CHUNKS || chunkBytes > Math.max(GREATEST_CHUNK_BYTES, totalsBytes / 4)) return undefined;
  const useful = Math.floor(Math.min(rowNs / (values * COPY_NS), chunks / 2, TOTALS_BYTES / totalsBytes));
  return { ms, gainMs, chunkRows, queue: chunkBytes > GREATEST_CHUNK_BYTES / 2 ? 2 : 3, useful };
}
