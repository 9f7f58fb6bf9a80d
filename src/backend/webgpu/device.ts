// Finds a device: the caller's, the browser's, or Dawn's in Node.
import { GramianError } from '../../base/errors.js';
import { hasNode } from '../../base/runtime.js';
import { GpuContext, isSoftware } from './context.js';
import { unlessHung } from './waiting.js';

const LARGEST_BINDING = 1 << 30;
const PATIENCE_MS = 20_000;

const borrowed = new WeakMap<GPUDevice, GpuContext>();
/** Dawn crashes the process if this object is collected, so it is never let go. */
let dawn: Promise<GPU> | undefined;
let shared: Promise<GpuContext> | undefined;
let hardware: Promise<boolean> | undefined;

function unavailable(reason: string, cause?: unknown): GramianError {
  return new GramianError('NO_WEBGPU', `WebGPU is not available: ${reason} Or pass { backend: 'cpu' }.`, { cause });
}

function answered<Result>(request: Promise<Result>): Promise<Result> {
  return unlessHung(request, PATIENCE_MS, () => unavailable('the GPU driver does not answer.'));
}

async function loadDawn(): Promise<GPU> {
  // Not a literal, so that bundlers leave this optional native package alone.
  const name = ['web', 'gpu'].join('');
  try {
    return (await import(/* @vite-ignore */ /* webpackIgnore: true */ name)).create([]);
  } catch (cause) {
    throw unavailable("in Node it needs the 'webgpu' package, which did not load. Run npm install webgpu.", cause);
  }
}

async function requestAdapter(): Promise<GPUAdapter> {
  let gpu = globalThis.navigator?.gpu;
  if (!gpu) {
    if (!hasNode) throw unavailable('navigator.gpu is missing. It needs https or localhost.');
    dawn ??= loadDawn();
    gpu = await dawn;
  }
  const ask = (options: GPURequestAdapterOptions = {}) =>
    answered(gpu.requestAdapter({ powerPreference: 'high-performance', ...options }));
  // Some phones offer nothing but compatibility mode, which has all that the kernels use.
  const adapter = (await ask()) ?? (await ask({ featureLevel: 'compatibility' }));
  if (!adapter) throw unavailable('there is no adapter. Check the GPU driver.');
  return adapter;
}

async function openDevice(): Promise<GpuContext> {
  const adapter = await requestAdapter();
  const requiredLimits = {
    maxBufferSize: Math.min(adapter.limits.maxBufferSize, LARGEST_BINDING),
    maxStorageBufferBindingSize: Math.min(adapter.limits.maxStorageBufferBindingSize, LARGEST_BINDING),
  };
  const request = adapter.requestDevice({ requiredLimits }).catch((cause: unknown) => {
    throw unavailable('the adapter refused a device.', cause);
  });
  return new GpuContext(await answered(request), adapter.info);
}

/** Whether there is an adapter that is not a software one. The answer is remembered. */
export function hasHardwareAdapter(): Promise<boolean> {
  hardware ??= requestAdapter().then(
    (adapter) => !isSoftware(adapter.info),
    () => false,
  );
  return hardware;
}

/** Whether the library has paid for starting a device of its own. */
export function hasStarted(): boolean {
  return shared !== undefined;
}

/** The context of the given device, or of the library's own, which is replaced after a loss. */
export async function gpuContext(device?: GPUDevice): Promise<GpuContext> {
  if (device) {
    const context = borrowed.get(device) ?? new GpuContext(device);
    borrowed.set(device, context);
    return context;
  }
  const current = shared;
  const context = await current?.catch(() => undefined);
  if (context && !context.loss) return context;
  // A concurrent call may have replaced it already.
  if (!shared || shared === current) shared = openDevice();
  return shared;
}
