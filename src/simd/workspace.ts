import { GramianError } from '../base/errors.js';
import { floats } from '../base/floats.js';
import { roundUp } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { instantiateKernels } from './kernels.js';

const PAGE_BYTES = 65536;
/** The module's own data lies below this address. */
const FIRST_FREE = 4096;
/** Kernels may touch a vector past the end of an array. */
const SLACK_BYTES = 64;
/** WebAssembly memory never shrinks, so a larger workspace is left to the garbage collector. */
const KEPT_BYTES = 48 << 20;
const KEPT_WORKSPACES = 3;

const idle: Workspace[] = [];

/** A WebAssembly instance lent to one computation, so that concurrent fits share no memory. */
export class Workspace {
  readonly kernels = instantiateKernels();
  /** The whole memory. An allocation may replace this view. */
  f64 = new Float64Array(this.kernels.memory.buffer);
  private top = FIRST_FREE;

  static borrow(): Workspace {
    return idle.pop() ?? new Workspace();
  }

  release(): void {
    this.top = FIRST_FREE;
    if (this.f64.byteLength <= KEPT_BYTES && idle.length < KEPT_WORKSPACES) idle.push(this);
  }

  /** The byte address of room for `count` float64 values, with any content. */
  allocate(count: number): number {
    const address = this.top;
    this.top += roundUp(count * 8, 64) + SLACK_BYTES;
    if (this.top > this.f64.byteLength) this.grow();
    return address;
  }

  zeros(count: number): number {
    // Memory that has to be added comes as zeros, and touching all its pages at once would hold the thread.
    const used = this.f64.length;
    const address = this.allocate(count);
    this.f64.fill(0, address / 8, Math.min(address / 8 + count + SLACK_BYTES / 8, used));
    return address;
  }

  clear(address: number, count: number): void {
    this.f64.fill(0, address / 8, address / 8 + count);
  }

  copyIn(values: Float64Array): number {
    const address = this.allocate(values.length);
    this.f64.set(values, address / 8);
    return address;
  }

  /** Copies a row-major matrix to rows of `stride` values. */
  writeRows(values: Float64Array, cols: number, address: number, stride: number): void {
    const memory = this.f64;
    for (let from = 0, to = address / 8; from < values.length; from += cols, to += stride) {
      if (cols > 64) memory.set(values.subarray(from, from + cols), to);
      else for (let col = 0; col < cols; col++) memory[to + col] = values[from + col];
    }
  }

  /** Copies rows of `stride` values out to a dense matrix. */
  readRows(address: number, stride: number, rows: number, cols: number, values = floats(rows * cols)): Float64Array {
    const memory = this.f64;
    for (let row = 0, from = address / 8; row < rows; row++, from += stride) {
      if (cols > 64) values.set(memory.subarray(from, from + cols), row * cols);
      else for (let col = 0; col < cols; col++) values[row * cols + col] = memory[from + col];
    }
    return values;
  }

  private grow(): void {
    const { memory } = this.kernels;
    try {
      memory.grow(Math.ceil((this.top - this.f64.byteLength) / PAGE_BYTES) + 8);
    } catch (cause) {
      const message = `This job needs ${Math.ceil(this.top / 2 ** 20)} MB of WebAssembly memory, which is not available.`;
      throw new GramianError('TOO_WIDE', `${message} Use fewer columns or components.`, { cause });
    }
    this.f64 = new Float64Array(memory.buffer);
  }
}

export function withWorkspace<T>(work: (space: Workspace) => T): T {
  const space = Workspace.borrow();
  try {
    return work(space);
  } finally {
    space.release();
  }
}

export async function withWorkspaceAsync<T>(work: (space: Workspace) => Promise<T>): Promise<T> {
  const space = Workspace.borrow();
  try {
    return await work(space);
  } finally {
    space.release();
  }
}

export function* withWorkspaceSteps<T>(work: (space: Workspace) => Steps<T>): Steps<T> {
  const space = Workspace.borrow();
  try {
    return yield* work(space);
  } finally {
    space.release();
  }
}

/** A row length with room for whole tiles, in an odd number of cache lines so that rows do not evict each other. */
export function paddedStride(cols: number): number {
  return (Math.ceil((cols + 4) / 8) | 1) * 8;
}
