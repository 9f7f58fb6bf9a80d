import type { Backend } from '../backend/backend.js';
import type { Design } from '../backend/design.js';
import type { Diagnostics, Precision } from '../backend/diagnostics.js';
import type { GpuContext } from '../backend/webgpu/context.js';
import { gpuContext, hasHardwareAdapter } from '../backend/webgpu/device.js';
import { GpuUnsuitable } from '../backend/webgpu/session.js';
import { webgpuBackend } from '../backend/webgpu/webgpu.js';
import { GramianError } from '../base/errors.js';
import type { JobOptions } from '../job/options.js';
import { deviceOf } from '../rows/on-device.js';
import { CostModel, type Load } from './cost.js';
import { gramLoadOf, loadOf } from './load.js';

/** Up to this many rows times columns squared, even the CPU's top rung takes a few milliseconds. */
const SMALL_WORK = 4e6;

const costs = /* @__PURE__ */ new CostModel();

/** Which backend a job is on, and the record of how it got there. */
export class Route {
  passes = 0;
  /** Set where the job's time says something of its backend's speed. */
  onTime?: (ms: number) => void;
  private readonly began = performance.now();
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

  /** Ends a job that read its rows from memory, and was about the size that it was routed for. */
  finish(): void {
    // Further passes and fallbacks tell of the data, and not of the machine.
    if (this.passes === 1 && !this.fallback) this.onTime?.(performance.now() - this.began);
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

async function gpuIfFaster({ data }: Design, load: Load): Promise<GpuContext | undefined> {
  const device = deviceOf(data.x) as GPUDevice | undefined;
  if (!device)
    return costs.prefersGpu(load) && (await hasHardwareAdapter()) ? gpuContext().catch(() => undefined) : undefined;
  const context = await gpuContext(device);
  // The CPU would first have to download rows that came from a GPUBuffer.
  return data.x.onDevice?.[0].store.sampled || (!context.software && costs.prefersGpu(load)) ? context : undefined;
}

async function routeFor(options: JobOptions, design: Design, describe: () => Load): Promise<Route> {
  const device = options.device as GPUDevice | undefined;
  if (options.backend === 'webgpu')
    return new Route(await gpuContext(device ?? (deviceOf(design.data.x) as GPUDevice | undefined)), true);
  if (options.backend === 'cpu' || isSmall(design)) return new Route();
  if (device) return new Route(await gpuContext(device));
  const load = describe();
  const context = await gpuIfFaster(design, load);
  const route = new Route(context);
  route.onTime = (ms) => costs.observe(context ? 'gpu' : 'cpu', load, ms);
  return route;
}

/** The route for products with vectors. See `loadOf`. */
export function chooseRoute(options: JobOptions, design: Design, rowWork: number, outputs = 0): Promise<Route> {
  return routeFor(options, design, () => loadOf(options, design, rowWork, outputs));
}

export function chooseGramRoute(options: JobOptions, design: Design): Promise<Route> {
  return routeFor(options, design, () => gramLoadOf(options, design));
}

/** The reason for leaving the GPU when its arithmetic falls short. */
export function shortfall(precision: Precision, error: number, tolerance: number): string {
  const outcome = error < 1 ? `leaves an error of up to ${error.toExponential(1)}` : 'cannot resolve this problem';
  return `the GPU's ${precision} arithmetic ${outcome}, and the tolerance is ${tolerance.toExponential()}`;
}
