import type { Dense, Floats } from '../../linalg/dense.ts';

/** A reusable block of rows. */
export interface GramBlock {
  data: Floats;
  /** Adds at least the upper triangle of the block's Gram matrix. `data` may be refilled before this settles. */
  addGramTo(total: Float64Array): void | Promise<void>;
  dispose?(): void;
}

/** A matrix X in the engine's own memory. `w` holds one vector a row. */
export interface Resident {
  /** W·Xᵀ, transposed: one row for each row of X. */
  project(w: Dense): Floats | Promise<Floats>;
  /** W·XᵀX */
  timesGram(w: Dense): Floats | Promise<Floats>;
  dispose?(): void;
}

/** The matrix products of one library, which the hand-written algorithms are built on. */
export interface Engine {
  start?(): Promise<void>;
  blockRows(rows: number, width: number): number;
  block(rows: number, width: number): GramBlock;
  hold(rows: number, cols: number, fill: (data: Floats) => void): Resident;
}

/** Widths are padded with zeros to a multiple of this, which keeps every engine on its vector path. */
export const PADDING = 4;
/** Rows in one f32 product on a GPU. */
export const RUN_ROWS = 2048;
/** Just off 2,048: a stride that is a power of two thrashes the cache, and slows tfjs by a quarter. */
const CPU_BLOCK_ROWS = 2000;
const GPU_BLOCK_CELLS = 2 ** 22;

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

export function cpuBlockRows(rows: number): number {
  return Math.min(CPU_BLOCK_ROWS, roundUp(rows, PADDING));
}

/** A GPU takes many runs at once as a batch, since one narrow product would occupy only a few workgroups. */
export function gpuBlockRows(rows: number, width: number): number {
  const blocks = Math.ceil((rows * width) / GPU_BLOCK_CELLS);
  return roundUp(rows / blocks, RUN_ROWS);
}

export function addInto(total: Float64Array, part: ArrayLike<number>): void {
  for (let i = 0; i < total.length; i++) total[i] += part[i];
}

export function filledFloat32(length: number, fill: (data: Floats) => void): Float32Array<ArrayBuffer> {
  const data = new Float32Array(length);
  fill(data);
  return data;
}
