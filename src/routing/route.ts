import type { Backend } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import type { Design } from '../backend/design.js';
import type { Diagnostics, Precision } from '../backend/diagnostics.js';
import type { GpuContext } from '../backend/webgpu/context.js';
import { gpuContext, hasHardwareAdapter } from '../backend/webgpu/device.js';
import { GpuUnsuitable } from '../backend/webgpu/session.js';
import { webgpuBackend } from '../backend/webgpu/webgpu.js';
import { GramianError } from '../base/errors.js';
import type { JobOptions } from '../job/options.js';
import { deviceOf, residentRows } from '../rows/on-device.js';
import { CostModel, type Load } from './cost.js';
import { gramLoadOf, loadOf } from './load.js';

/** Up to this many rows times columns squared, even the CPU's finest method takes a few milliseconds. */
export const SMALL_WORK = 4e6;

const costs = /* @__PURE__ */ new CostModel();

/** Which backend a job is on, and the record of how it got there. */
export class Route {
  passes = 0;
  /** Set where the job's time says something of its backend's speed. */
  onTime?: (ms: number) => void;
  private readonly began = performance.now();
  private gpu?: Backend;
  private adapter?: string;
  private fallback?: string;

  /** With `insist`, a device's failure is the job's. */
  constructor(
    context?: GpuContext,
    private readonly insist = false,
  ) {
    this.gpu = context && webgpuBackend(context);
    this.adapter = context?.adapter;
  }

  get onGpu(): boolean {
    return this.gpu !== undefined;
  }

  get backend(): Backend {
    return this.gpu ?? cpu;
  }

  /**
   * The one way from the GPU to the CPU. If the device fails, or the work throws `GpuUnsuitable`, the work is done again
   * on the CPU, where the job then stays.
   */
  run<Result>(work: (backend: Backend) => Promise<Result>): Promise<Result> {
    if (!this.gpu) return work(cpu);
    return work(this.gpu).catch((error: unknown) => {
      this.leave(error);
      return work(cpu);
    });
  }

  /** Leaves the GPU for this cause, or throws it if the CPU would be no remedy. Work that can resume calls it itself. */
  leave(error: unknown): void {
    const failed = error instanceof GramianError && (error.code === 'DEVICE_LOST' || error.code === 'GPU_ERROR');
    if (!(error instanceof GpuUnsuitable) && (!failed || this.insist)) throw error;
    if (this.gpu) this.fallback = `Finished on the CPU: ${failed ? error.cause : error.message}.`;
    this.gpu = undefined;
  }

  /** After products on the GPU have left too large an error: takes its finer ones, or else leaves it. */
  refineProducts(error: number, tolerance: number): void {
    const { finer, productPrecision } = this.backend;
    if (finer) this.gpu = finer;
    else this.leave(shortfall(productPrecision, error, tolerance));
  }

  /** Runs products until their error meets the tolerance, or they have run on the CPU. */
  runProducts<Result extends { error: number }>(
    tolerance: number,
    work: (backend: Backend) => Promise<Result>,
  ): Promise<Result> {
    return this.keepingRows(async () => {
      for (;;) {
        const result = await this.run(work);
        if (result.error <= tolerance || !this.onGpu) return result;
        this.refineProducts(result.error, tolerance);
      }
    });
  }

  /** For work of several passes, none of which then sends its rows to the GPU again. */
  keepingRows<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.gpu?.keepingRows?.(work) ?? work();
  }

  /** For one of many fits in a call, which may leave the GPU by itself. It takes this backend, if the call is on the GPU. */
  branch(gpu: Backend, previous?: Route): Route {
    const { adapter, fallback } = this;
    const own = previous ?? Object.assign(new Route(undefined, this.insist), { adapter, gpu });
    own.gpu &&= this.gpu && gpu;
    own.fallback ??= fallback;
    return own;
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

function isSmall({ data, width }: Design): boolean {
  return data.rows * width * width <= SMALL_WORK;
}

async function gpuIfFaster({ data }: Design, load: Load): Promise<GpuContext | undefined> {
  const device = deviceOf(data.x) as GPUDevice | undefined;
  if (!device)
    return costs.prefersGpu(load) && (await hasHardwareAdapter()) ? gpuContext().catch(() => undefined) : undefined;
  const context = await gpuContext(device);
  // The CPU would first have to download rows that came from a GPUBuffer.
  return residentRows(data.x)?.sampled || (!context.software && costs.prefersGpu(load)) ? context : undefined;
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

/** For one pass that always runs on the CPU. Under `'webgpu'` that is a fallback, for this reason. */
export async function cpuRoute({ backend, device }: JobOptions, reason: string): Promise<Route> {
  const route = new Route(backend === 'webgpu' ? await gpuContext(device as GPUDevice | undefined) : undefined);
  route.leave(new GpuUnsuitable(reason));
  route.passes++;
  return route;
}

export function chooseGramRoute(options: JobOptions, design: Design): Promise<Route> {
  return routeFor(options, design, () => gramLoadOf(options, design));
}

/** What work throws in `Route.run` when the GPU's arithmetic falls short. With no `error`, it was only forecast to. */
export function shortfall(precision: Precision, error: number | undefined, tolerance: number): GpuUnsuitable {
  const found =
    error === undefined || error <= tolerance ? 'has too few digits to spare' : 'cannot resolve this problem';
  const outcome =
    error && error > tolerance && error < 1 ? `leaves an error of up to ${error.toExponential(1)}` : found;
  return new GpuUnsuitable(`the GPU's ${precision} arithmetic ${outcome}, and the aim is ${tolerance.toExponential()}`);
}
