import dotBytes from '../../../shaders/lib/dot-bytes.wgsl?code';
import { GramianError } from '../../base/errors.js';
import { BufferPool } from './buffer-pool.js';
import type { DeviceRates } from './rates.js';
import type { Kernel, Shader } from './shader.js';

export function isSoftware(info: GPUAdapterInfo | undefined): boolean {
  if (!info) return false;
  return info.isFallbackAdapter || /swiftshader|llvmpipe|lavapipe|basic render/i.test(adapterName(info));
}

function adapterName({ vendor, architecture, device, description }: GPUAdapterInfo): string {
  return [vendor, architecture, description || device].filter(Boolean).join(' ');
}

function withMissingBuiltins(code: string): string {
  const gpu = globalThis.navigator?.gpu;
  const lacking = gpu && !gpu.wgslLanguageFeatures?.has('packed_4x8_integer_dot_product');
  return lacking && code.includes('dot4I8Packed') ? code + dotBytes : code;
}

type Scoped = <Result>(work: () => Result) => Result;

/** Systems reset a hung GPU far sooner. This is for a compiler that has to share the host's cores. */
const PROBE_PATIENCE_MS = 60_000;

/** Instructions that the slowest GPU gets through in a fraction of a second. */
export const UNTIMED_WORK = 2 ** 28;

/** What outlives a job on one device: its compiled kernels, its idle buffers, and what the probe has found. */
export class GpuContext {
  readonly device: GPUDevice;
  readonly adapter: string;
  readonly software: boolean;
  readonly buffers: BufferPool;
  /** Set once the device is lost. */
  loss?: GramianError;
  /** Set once the device has given the probe a wrong answer, or none. */
  distrust?: GramianError;
  /** The probe's trials, by what they check. */
  readonly trials = new Map<string, Promise<void>>();
  rates?: Promise<DeviceRates>;
  /** The instructions that one submission may hold. Once the device has been timed, this follows its rates. */
  submissionWork = UNTIMED_WORK;
  /** How long the probe waits for an answer, or for one more kernel to be compiled, before the device counts as hung. */
  patienceMs = PROBE_PATIENCE_MS;
  compiled = 0;
  private readonly kernels = new Map<string, Promise<Kernel>>();

  constructor(device: GPUDevice, info: GPUAdapterInfo | undefined = device.adapterInfo) {
    this.device = device;
    this.adapter = (info && adapterName(info)) || 'unknown';
    this.software = isSoftware(info);
    this.buffers = new BufferPool(device);
    device.lost.then(({ message, reason }) => {
      const advice = "Call again with another device or with none, or pass { backend: 'cpu' }.";
      const cause = `the device was lost (${message || reason})`;
      this.loss = new GramianError('DEVICE_LOST', `WebGPU failed: ${cause}. ${advice}`, { cause });
    });
  }

  /** The most bytes that one binding may hold. */
  get bindingBytes(): number {
    return Math.min(this.device.limits.maxStorageBufferBindingSize, this.device.limits.maxBufferSize);
  }

  /** Compiles a shader once for each set of override constants. Callers share a compile that is in flight. */
  kernel(shader: Shader, constants: Record<string, number> | undefined, scoped: Scoped): Promise<Kernel> {
    const key = shader.name + JSON.stringify(constants ?? {});
    let kernel = this.kernels.get(key);
    if (!kernel) {
      const compiling = scoped(() => {
        const module = this.device.createShaderModule({ label: shader.name, code: withMissingBuiltins(shader.code) });
        const compute = { module, entryPoint: 'main', constants };
        return this.device.createComputePipelineAsync({ label: key, layout: 'auto', compute });
      });
      kernel = compiling.then((pipeline) => ({ shader, pipeline }));
      kernel.then(
        () => this.compiled++,
        () => this.kernels.delete(key),
      );
      this.kernels.set(key, kernel);
    }
    return kernel;
  }
}
