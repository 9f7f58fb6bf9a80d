import { GramianError } from '../errors.js';
import { deviceOf } from '../input/on-device.js';
import type { JobOptions } from '../job/options.js';
import type { Backend } from './backend.js';
import type { Design } from './design.js';
import type { Diagnostics, Precision } from './diagnostics.js';
import type { GpuContext } from './webgpu/context.js';
import { gpuContext, hasHardwareAdapter } from './webgpu/device.js';
import { GpuUnsuitable } from './webgpu/session.js';
import { webgpuBackend } from './webgpu/webgpu.js';

/** Up to this many rows times columns squared, even the CPU's top rung takes a few milliseconds. */
const SMALL_WORK = 4e6;
/** A basis function takes the CPU about as long as this many multiply-adds. */
const BASIS_COST = 30;
/** Packing and uploading a value takes about as long as this many multiply-adds. */
const UPLOAD_COST = 20;
/** Finding a device and compiling its kernels takes about as long as this many. */
const START_COST = 1e9;

/** Which backend a job is on, and the record of how it got there. */
export class Route {
  passes = 0;
  private gpu?: Backend;
  private readonly adapter?: string;
  private readonly insist: boolean;
  private fallback?: string;

  constructor(context?: GpuContext, insist = false) {
    this.gpu = context && webgpuBackend(context);
    this.adapter = context?.adapter;
    this.insist = insist;
  }

  get onGpu(): boolean {
    return this.gpu !== undefined;
  }

  leaveGpu(reason: string): void {
    if (this.gpu) this.fallback = `Finished on the CPU: ${reason}.`;
    this.gpu = undefined;
  }

  /** Returns undefined, having left the GPU, if the work should be done on the CPU instead. */
  async tryGpu<T>(work: (gpu: Backend) => Promise<T>): Promise<T | undefined> {
    if (!this.gpu) return undefined;
    try {
      return await work(this.gpu);
    } catch (error) {
      const failed = error instanceof GramianError && (error.code === 'DEVICE_LOST' || error.code === 'GPU_ERROR');
      if (error instanceof GpuUnsuitable) this.leaveGpu(error.message);
      else if (failed && !this.insist) this.leaveGpu(String(error.cause));
      else throw error;
      return undefined;
    }
  }

  diagnostics(precision: Precision, errorEstimate: number): Diagnostics {
    const { adapter, passes, fallback } = this;
    const diagnostics: Diagnostics = { backend: adapter ? 'webgpu' : 'cpu', precision, passes, errorEstimate };
    if (adapter) diagnostics.adapter = adapter;
    if (fallback) diagnostics.fallback = fallback;
    return diagnostics;
  }
}

export function isSmall({ data, width }: Design): boolean {
  return data.rows * width * width <= SMALL_WORK;
}

/** `rowWork` counts the kernels' multiply-adds for each row, and `outputs` the values a row that come back. */
export async function chooseRoute(options: JobOptions, design: Design, rowWork: number, outputs = 0): Promise<Route> {
  const device = (options.device ?? deviceOf(design.data.x)) as GPUDevice | undefined;
  if (options.backend === 'webgpu') return new Route(await gpuContext(device), true);
  if (options.backend === 'cpu' || isSmall(design)) return new Route();
  if (device) return new Route(await gpuContext(device));
  const { data, program, features, targets } = design;
  // The CPU sums such a fit by bins, in less time than its upload takes.
  if (program?.pieces && targets === 1 && outputs === 0) return new Route();
  // Without a form in fixed point, the host evaluates the basis and uploads all of it.
  const onGpu = program?.fixedPoint() !== undefined;
  const uploads = (program && !onGpu ? features : data.x.cols) + targets + outputs;
  const saved = rowWork + (onGpu ? features * BASIS_COST : 0) - uploads * UPLOAD_COST;
  const repays = data.rows * saved > START_COST && (await hasHardwareAdapter());
  return new Route(repays ? await gpuContext().catch(() => undefined) : undefined);
}

/** The reason for leaving the GPU when its arithmetic falls short. */
export function shortfall(precision: Precision, error: number, tolerance: number): string {
  const outcome = error < 1 ? `leaves an error of up to ${error.toExponential(1)}` : 'cannot resolve this problem';
  return `the GPU's ${precision} arithmetic ${outcome}, and the tolerance is ${tolerance.toExponential()}`;
}
