import type { Backend, GramMethod } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import type { Design } from '../backend/design.js';
import type { Diagnostics, Precision } from '../backend/diagnostics.js';
import type { GpuContext } from '../backend/webgpu/context.js';
import { gpuContext, hasHardwareAdapter, hasStarted } from '../backend/webgpu/device.js';
import { probed } from '../backend/webgpu/probe.js';
import { GpuUnsuitable } from '../backend/webgpu/session.js';
import { isDeviceFault } from '../backend/webgpu/trust.js';
import { DEFAULT_TOLERANCE, type JobOptions } from '../job/options.js';
import { orAbort } from '../rows/batches.js';
import { deviceOf, residentRows } from '../rows/on-device.js';
import { type Load, mayGain, ONCE, prefersGpu, type Rates, type Readings } from './cost.js';
import { gramLoad, likelyMethod, productLoad } from './load.js';
import { ratesWith } from './rates.js';

/** Up to this many rows times columns squared, even the CPU's finest method takes a few milliseconds. */
export const SMALL_WORK = 4e6;

/** Which backend a job is on, and the record of how it got there. */
export class Route {
  passes = 0;
  /** Set if these took the job to the GPU, and not the caller. */
  rates?: Rates;
  readings = ONCE;
  private gpu?: Backend;
  private adapter?: string;
  private fallback?: string;

  /** With `insist`, a device's failure is the job's. */
  constructor(
    context?: GpuContext,
    private readonly insist = false,
  ) {
    this.gpu = context && probed(context);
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
    const failed = isDeviceFault(error);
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

  /** For work in `run` that has found which methods the rows need: throws if the CPU's is the quicker after all. */
  reconsider(design: Design, threads: number | undefined, onCpu: GramMethod, onGpu: GramMethod): void {
    if (this.rates && !prefersGpu(gramLoad(design, threads, onCpu, onGpu), this.rates, this.readings))
      throw new GpuUnsuitable(`the rows need the GPU's ${onGpu.precision} arithmetic, which would take it longer`);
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

/** The device of resident rows, or else the library's own, unless that is a software one. */
async function hardwareFor(held?: GPUDevice): Promise<GpuContext | undefined> {
  const context = held || (await hasHardwareAdapter()) ? await gpuContext(held).catch(() => undefined) : undefined;
  return context?.software ? undefined : context;
}

/** `price` gives the job's load. Until it is shown a GPU's methods, it leaves their work out. */
async function routeFor(
  options: JobOptions,
  design: Design,
  price: (gpu?: Backend) => Load,
  readings: Readings,
): Promise<Route> {
  const { x } = design.data;
  const [lent, held] = [options.device, deviceOf(x)] as (GPUDevice | undefined)[];
  if (options.backend === 'webgpu') return new Route(await gpuContext(lent ?? held), true);
  if (options.backend === 'cpu' || isSmall(design)) return new Route();
  // The CPU would first have to download rows that came from a GPUBuffer.
  if (lent || (held && residentRows(x)?.sampled)) return new Route(await gpuContext(lent ?? held));
  const context =
    mayGain(price(), !!held || hasStarted(), readings) && (await orAbort(hardwareFor(held), options.signal));
  if (!context) return new Route();
  const route = Object.assign(new Route(context), { readings });
  await route.run(async () => {
    if (route.onGpu) route.rates = await orAbort(ratesWith(context), options.signal);
  });
  return !route.rates || prefersGpu(price(route.backend), route.rates, readings) ? route : new Route();
}

/** The route for products with vectors. See `productLoad`. */
export function chooseRoute(
  options: JobOptions,
  design: Design,
  rowWork: number,
  outputs = 0,
  readings = ONCE,
): Promise<Route> {
  return routeFor(options, design, () => productLoad(design, options.threads, rowWork, outputs), readings);
}

/** For one pass that always runs on the CPU. Under `'webgpu'` that is a fallback, for this reason. */
export async function cpuRoute({ backend, device }: JobOptions, reason: string): Promise<Route> {
  const route = new Route(backend === 'webgpu' ? await gpuContext(device as GPUDevice | undefined) : undefined);
  route.leave(new GpuUnsuitable(reason));
  route.passes++;
  return route;
}

export function chooseGramRoute(options: JobOptions, design: Design, readings = ONCE): Promise<Route> {
  const likely = (backend: Backend) => likelyMethod(backend, design, options.tolerance ?? DEFAULT_TOLERANCE);
  return routeFor(
    options,
    design,
    (gpu) => gramLoad(design, options.threads, likely(cpu), gpu && likely(gpu)),
    readings,
  );
}

/** What work throws in `Route.run` when the GPU's arithmetic falls short. With no `error`, it was only forecast to. */
export function shortfall(precision: Precision, error: number | undefined, tolerance: number): GpuUnsuitable {
  const found =
    error === undefined || error <= tolerance ? 'has too few digits to spare' : 'cannot resolve this problem';
  const outcome =
    error && error > tolerance && error < 1 ? `leaves an error of up to ${error.toExponential(1)}` : found;
  return new GpuUnsuitable(`the GPU's ${precision} arithmetic ${outcome}, and the aim is ${tolerance.toExponential()}`);
}
