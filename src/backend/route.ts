import { GramianError } from '../errors.js';
import { deviceOf } from '../input/on-device.js';
import type { JobOptions } from '../job/options.js';
import type { Backend } from './backend.js';
import { CostModel, type Load } from './cost.js';
import { levelWork } from './cpu/level-gram.js';
import { pool } from './cpu/threads/pool.js';
import type { Design } from './design.js';
import type { Diagnostics, Precision } from './diagnostics.js';
import type { GpuContext } from './webgpu/context.js';
import { gpuContext, hasHardwareAdapter } from './webgpu/device.js';
import { GpuUnsuitable } from './webgpu/session.js';
import { webgpuBackend } from './webgpu/webgpu.js';

/** Up to this many rows times columns squared, even the CPU's top rung takes a few milliseconds. */
const SMALL_WORK = 4e6;
/** A basis function's value, in multiply-adds. The GPU works it out in fixed point. */
const BASIS_WORK = { cpu: 30, gpu: 100 };
/** The same for a row that the CPU sums in bins, and for each degree of a polynomial that it sums by its shortcut. */
const BINNED_WORK = 150;
const DEGREE_WORK = 8;
/** Node 20 does not say how many cores it has until workers are wanted. */
const USUAL_CORES = 4;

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

/** `rowWork` counts the kernels' multiply-adds for each row, and `outputs` the values a row that come back. */
export function loadOf({ threads }: JobOptions, design: Design, rowWork: number, outputs = 0): Load {
  const { data, program, features, targets } = design;
  const evaluated = program ? features : 0;
  const onGpu = program?.fixedPoint() ? evaluated : 0;
  const cores = pool.platform?.cores ?? globalThis.navigator?.hardwareConcurrency ?? USUAL_CORES;
  // A function that the host evaluates costs it about as much again as uploading it.
  const hostValues = evaluated - onGpu ? 2 * features : data.x.cols;
  return {
    cpu: {
      values: data.rows * (data.x.cols + targets + outputs),
      work: data.rows * (rowWork + evaluated * BASIS_WORK.cpu),
    },
    gpu: {
      values: data.rows * ((deviceOf(data.x) && onGpu === evaluated ? 0 : hostValues + targets) + outputs),
      work: data.rows * (rowWork + onGpu * BASIS_WORK.gpu),
    },
    // Only sums are shared between threads.
    threads: outputs || pool.blocked ? 1 : Math.min(threads ?? cores, cores),
  };
}

/** The CPU has shortcuts to some Gram matrices, which run on one thread. */
export function gramLoadOf(options: JobOptions, design: Design): Load {
  const { data, program, features, targets, width } = design;
  const load = loadOf(options, design, (width * width) / 2);
  const curve = program?.kernel === 'chebyshev' ? DEGREE_WORK * features : program?.pieces && BINNED_WORK;
  const work = levelWork(design) ?? (targets === 1 ? curve : undefined);
  if (!work) return load;
  const values = data.rows * ((data.x.coded ?? data.x).cols + targets);
  return { ...load, cpu: { values, work: data.rows * work }, threads: 1 };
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
