import { expect } from 'chai';
import type { BackendName, Case } from './case.ts';

export interface Harness {
  adapter: GPUAdapterInfo;
  /** Rejects if the case fails, or if WebGPU reported any error while it ran. */
  run(testCase: Case, backend: BackendName): Promise<void>;
  close(): void;
}

async function requestAdapter(gpu: GPU | undefined): Promise<GPUAdapter> {
  const adapter = await gpu?.requestAdapter();
  if (!adapter) throw new Error('There is no WebGPU adapter, so the shaders cannot be tested.');
  return adapter;
}

/** Also records errors in the library's own scopes, which a finish on the CPU would otherwise hide. */
function recordErrors(device: GPUDevice, messages: string[]): GPUDevice {
  const popErrorScope = device.popErrorScope.bind(device);
  device.popErrorScope = async () => {
    const error = await popErrorScope();
    if (error) messages.push(error.message);
    return error;
  };
  device.addEventListener('uncapturederror', (event) => messages.push(event.error.message));
  return device;
}

/** Compiling is most of a small job on a software adapter, and the stand-ins for a device would each do it again. */
function compilingOnce(device: GPUDevice): GPUDevice {
  const [sources, pipelines] = [new WeakMap<object, string>(), new Map<string, Promise<GPUComputePipeline>>()];
  const [createModule, compile] = [
    device.createShaderModule.bind(device),
    device.createComputePipelineAsync.bind(device),
  ];
  device.createShaderModule = (descriptor) => {
    const module = createModule(descriptor);
    sources.set(module, descriptor.code);
    return module;
  };
  device.createComputePipelineAsync = (descriptor) => {
    const { module, constants } = descriptor.compute;
    const key = JSON.stringify(constants) + sources.get(module);
    const pipeline = pipelines.get(key) ?? compile(descriptor);
    pipelines.set(key, pipeline);
    return pipeline;
  };
  return device;
}

export async function openHarness(gpu: GPU | undefined): Promise<Harness> {
  const gpuErrors: string[] = [];
  const adapter = await requestAdapter(gpu);
  const shared = compilingOnce(recordErrors(await adapter.requestDevice(), gpuErrors));
  // An adapter gives out one device only.
  const newDevice = async () => recordErrors(await (await requestAdapter(gpu)).requestDevice(), gpuErrors);

  return {
    adapter: adapter.info,
    async run(testCase, backend) {
      const options = backend === 'webgpu' ? { backend, device: shared } : { backend };
      gpuErrors.length = 0;
      // Uncaptured errors arrive at no set time. This scope ties them to the case that caused them.
      shared.pushErrorScope('validation');
      try {
        await testCase.run({ ...options, options, newDevice });
      } finally {
        await shared.popErrorScope();
        expect(gpuErrors.join('\n'), 'WebGPU errors').to.equal('');
      }
    },
    close: () => shared.destroy(),
  };
}
