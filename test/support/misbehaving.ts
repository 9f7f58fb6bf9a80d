// Devices that go wrong on purpose. Each stands in front of a sound one.

type Overrides<Target> = { [Key in keyof Target]?: Target[Key] };

function standIn<Target extends object>(target: Target, overrides: Overrides<Target>): Target {
  return new Proxy(target, {
    get(_, key) {
      const value = Reflect.get(key in overrides ? overrides : target, key);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}

/** The library takes it for a device that it has not seen. */
export function deviceWith(device: GPUDevice, overrides: Overrides<GPUDevice> = {}): GPUDevice {
  return standIn(device, overrides);
}

export const never = () => new Promise<never>(() => {});

/** Asks `runs` before each dispatch, by the shader's name, and silently leaves out those that it refuses. */
export function watchingDispatches(device: GPUDevice, runs: (shader: string, groups: number) => boolean): GPUDevice {
  return deviceWith(device, {
    createCommandEncoder() {
      const encoder = device.createCommandEncoder();
      const begin = encoder.beginComputePass.bind(encoder);
      encoder.beginComputePass = (descriptor) => {
        const pass = begin(descriptor);
        const dispatch = pass.dispatchWorkgroups.bind(pass);
        pass.dispatchWorkgroups = (groups) => (runs(descriptor?.label ?? '', groups) ? dispatch(groups) : undefined);
        return pass;
      };
      return encoder;
    },
  });
}

export function miscompiling(device: GPUDevice, shader: string, from: RegExp, to: string): GPUDevice {
  return deviceWith(device, {
    createShaderModule({ label, code }) {
      if (label === shader && !from.test(code)) throw new Error(`${shader}.wgsl has no ${from}.`);
      return device.createShaderModule({
        label,
        code: label === shader ? code.replace(from, to) : code,
      });
    },
  });
}

/** `change` is given each buffer that the device makes. */
export function withBuffers(device: GPUDevice, change: (buffer: GPUBuffer) => Overrides<GPUBuffer>): GPUDevice {
  return deviceWith(device, {
    createBuffer(descriptor) {
      const buffer = device.createBuffer(descriptor);
      return Object.assign(buffer, change(buffer));
    },
  });
}

export function withQueue(device: GPUDevice, overrides: Overrides<GPUQueue>): GPUDevice {
  return deviceWith(device, { queue: standIn(device.queue, overrides) });
}
