/** Splits a call's time by watching the device that it borrows, so the library needs no hooks. */
import type { Call } from '../contenders/contender.ts';
import { withDevice } from './adapter.ts';

export interface Profile {
  totalMs: number;
  uploadBytes: number;
  /** Spent inside `writeBuffer`. */
  uploadMs: number;
  /** Of all the shaders, with any upload that they wait for. Absent without `timestamp-query`. */
  kernelMs?: number;
  /** From the last readback to the result. */
  solveMs: number;
}

/** The most that one query set may hold. */
const MAX_TIMESTAMPS = 4096;

export function watchUploads({ queue }: GPUDevice): { bytes: number; ms: number } {
  const totals = { bytes: 0, ms: 0 };
  const write = queue.writeBuffer.bind(queue);
  queue.writeBuffer = (...args) => {
    const [, , data, offset = 0, size] = args;
    const unit = 'BYTES_PER_ELEMENT' in data ? Number(data.BYTES_PER_ELEMENT) : 1;
    totals.bytes += size === undefined ? data.byteLength - offset * unit : size * unit;
    const start = performance.now();
    write(...args);
    totals.ms += performance.now() - start;
    return undefined;
  };
  return totals;
}

/** Shows `visit` every range that is read back from now on. */
export function onReadback(device: GPUDevice, visit: (range: Uint8Array) => void): void {
  const create = device.createBuffer.bind(device);
  device.createBuffer = (descriptor) => {
    const buffer = create(descriptor);
    const mapped = buffer.getMappedRange.bind(buffer);
    buffer.getMappedRange = (offset, size) => {
      const range = mapped(offset, size);
      visit(new Uint8Array(range));
      return range;
    };
    return buffer;
  };
}

async function readTimestamps(device: GPUDevice, querySet: GPUQuerySet): Promise<BigInt64Array> {
  const size = querySet.count * BigInt64Array.BYTES_PER_ELEMENT;
  const resolved = device.createBuffer({ size, usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC });
  const readable = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.resolveQuerySet(querySet, 0, querySet.count, resolved, 0);
  encoder.copyBufferToBuffer(resolved, 0, readable, 0, size);
  device.queue.submit([encoder.finish()]);
  await readable.mapAsync(GPUMapMode.READ);
  return new BigInt64Array(readable.getMappedRange());
}

/** Milliseconds by the shader's name. */
export type ShaderTimes = Map<string, number>;

export function totalMs(times: ShaderTimes, names = /(?:)/): number {
  return [...times].reduce((sum, [name, ms]) => sum + (names.test(name) ? ms : 0), 0);
}

/** Stamps every compute pass from now on. The returned function gives their times since it was last called. */
export function watchKernels(device: GPUDevice): () => Promise<ShaderTimes | undefined> {
  if (!device.features.has('timestamp-query')) return async () => undefined;
  const batches: { querySet: GPUQuerySet; names: string[] }[] = [];
  const create = device.createCommandEncoder.bind(device);
  device.createCommandEncoder = (...args) => {
    const encoder = create(...args);
    const begin = encoder.beginComputePass.bind(encoder);
    encoder.beginComputePass = (descriptor) => {
      if (batches.every(({ names }) => 2 * names.length === MAX_TIMESTAMPS))
        batches.push({ querySet: device.createQuerySet({ type: 'timestamp', count: MAX_TIMESTAMPS }), names: [] });
      const { querySet, names } = batches[batches.length - 1];
      const at = 2 * names.push(descriptor?.label ?? '') - 2;
      const timestampWrites = { querySet, beginningOfPassWriteIndex: at, endOfPassWriteIndex: at + 1 };
      return begin({ ...descriptor, timestampWrites });
    };
    return encoder;
  };
  return async () => {
    const times: ShaderTimes = new Map();
    let lastEnd = 0n;
    for (const { querySet, names } of batches.splice(0)) {
      const stamps = await readTimestamps(device, querySet);
      querySet.destroy();
      for (const [pass, name] of names.entries()) {
        const [begun, end] = stamps.subarray(2 * pass);
        // On Vulkan a pass is stamped as begun while those before it still run, whose time would count twice.
        const own = end - (begun > lastEnd ? begun : lastEnd);
        times.set(name, (times.get(name) ?? 0) + Number(own) / 1e6);
        lastEnd = end;
      }
    }
    return times;
  };
}

/** Profiles the second call, when pipelines and buffers exist. */
export function profileOnGpu(gpu: GPU | undefined, prepare: (device: GPUDevice) => Promise<Call>): Promise<Profile> {
  return withDevice(gpu, async (device) => {
    // Watched from the start, because the second call reuses the buffers of the first.
    let lastReadAt = 0;
    onReadback(device, () => {
      lastReadAt = performance.now();
    });
    const call = await prepare(device);
    await call();
    const uploads = watchUploads(device);
    const kernelTime = watchKernels(device);
    const start = performance.now();
    await call();
    const end = performance.now();
    const solveMs = end - lastReadAt;
    const times = await kernelTime();
    return {
      totalMs: end - start,
      uploadBytes: uploads.bytes,
      uploadMs: uploads.ms,
      solveMs,
      kernelMs: times && totalMs(times),
    };
  });
}
