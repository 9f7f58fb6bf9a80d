import { UNTIMED_WORK } from '../../src/backend/webgpu/context.ts';
import { gpuContext } from '../../src/backend/webgpu/device.ts';

const [COPY_SRC, UNIFORM] = [4, 64];

export interface Traffic {
  /** Bytes, apart from the dispatches' parameters. */
  sent: number;
  received: number;
  readbacks: number;
  dispatches: number;
}

/** While `work` runs, the library takes the device for one that has passed the probe, with these properties. */
export async function unprobed<Result>(device: GPUDevice, work: () => Promise<Result>, given = {}): Promise<Result> {
  const context = await gpuContext(device);
  const trials = Object.assign(new Map(), { has: () => true });
  const values = { trials, rates: Promise.resolve(), submissionWork: UNTIMED_WORK, ...given };
  const before = Object.getOwnPropertyDescriptors(context);
  for (const [key, value] of Object.entries(values)) Object.defineProperty(context, key, { value, configurable: true });
  return work().finally(() => {
    for (const key of Object.keys(values)) {
      if (before[key]) Object.defineProperty(context, key, before[key]);
      else Reflect.deleteProperty(context, key);
    }
  });
}

/** What passes between the host and a device for `work` itself. */
export async function trafficOf<Result>(device: GPUDevice, work: () => Promise<Result>): Promise<[Traffic, Result]> {
  const counts = { sent: 0, received: 0, readbacks: 0, dispatches: 0 };
  const queue: GPUQueue = Object.getPrototypeOf(device.queue);
  const buffers: GPUBuffer = Object.getPrototypeOf(device.createBuffer({ size: 4, usage: COPY_SRC }));
  const passes: GPUComputePassEncoder = Object.getPrototypeOf(device.createCommandEncoder().beginComputePass());
  const [{ writeBuffer }, { mapAsync }, { dispatchWorkgroups }] = [queue, buffers, passes];
  queue.writeBuffer = function (buffer, offset, data, start, size) {
    if (!(buffer.usage & UNIFORM)) counts.sent += size ?? data.byteLength;
    return writeBuffer.call(this, buffer, offset, data, start, size);
  };
  buffers.mapAsync = function (mode, offset, size) {
    counts.received += size ?? this.size;
    counts.readbacks++;
    return mapAsync.call(this, mode, offset, size);
  };
  passes.dispatchWorkgroups = function (...groups) {
    counts.dispatches++;
    return dispatchWorkgroups.apply(this, groups);
  };
  try {
    return [counts, await unprobed(device, work)];
  } finally {
    [queue.writeBuffer, buffers.mapAsync, passes.dispatchWorkgroups] = [writeBuffer, mapAsync, dispatchWorkgroups];
  }
}

/** The bytes that cross either way. */
export async function traffic(device: GPUDevice, work: () => Promise<void>): Promise<number> {
  const [{ sent, received }] = await trafficOf(device, work);
  return sent + received;
}

/** Lowers a device's limit on a binding while `work` runs, so that a few rows make many segments and blocks. */
export function withBindingsOf<Result>(
  device: GPUDevice | undefined,
  bytes: number,
  work: () => Promise<Result>,
): Promise<Result> {
  return device ? unprobed(device, work, { bindingBytes: bytes }) : work();
}

/** While `work` runs, the device refuses every buffer that a job can do without. */
export async function withNoRoom<Result>(device: GPUDevice, work: () => Promise<Result>): Promise<Result> {
  const { buffers } = await gpuContext(device);
  buffers.reserve = async () => undefined;
  return work().finally(() => Reflect.deleteProperty(buffers, 'reserve'));
}
