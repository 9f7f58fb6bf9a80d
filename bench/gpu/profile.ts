/** Splits a call's time by watching the device that it borrows, so the library needs no hooks. */
import type { Call } from '../contenders/contender.ts';
import { withDevice } from './adapter.ts';

export interface Profile {
  totalMs: number;
  uploadBytes: number;
  /** Spent inside `writeBuffer`. */
  uploadMs: number;
  /** Summed over compute passes. Absent without `timestamp-query`. */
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

function watchReadbacks(device: GPUDevice): { lastAt: number } {
  const readbacks = { lastAt: 0 };
  const create = device.createBuffer.bind(device);
  device.createBuffer = (descriptor) => {
    const buffer = create(descriptor);
    const map = buffer.mapAsync.bind(buffer);
    buffer.mapAsync = async (...args) => {
      await map(...args);
      readbacks.lastAt = performance.now();
      return undefined;
    };
    return buffer;
  };
  return readbacks;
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

/** Stamps every compute pass from now on. The returned function gives their total time so far. */
export function watchKernels(device: GPUDevice): () => Promise<number | undefined> {
  if (!device.features.has('timestamp-query')) return async () => undefined;
  const querySets: GPUQuerySet[] = [];
  let stamps = 0;
  const create = device.createCommandEncoder.bind(device);
  device.createCommandEncoder = (...args) => {
    const encoder = create(...args);
    const begin = encoder.beginComputePass.bind(encoder);
    encoder.beginComputePass = (descriptor) => {
      const index = stamps % MAX_TIMESTAMPS;
      stamps += 2;
      if (index === 0) querySets.unshift(device.createQuerySet({ type: 'timestamp', count: MAX_TIMESTAMPS }));
      const timestampWrites = {
        querySet: querySets[0],
        beginningOfPassWriteIndex: index,
        endOfPassWriteIndex: index + 1,
      };
      return begin({ ...descriptor, timestampWrites });
    };
    return encoder;
  };
  return async () => {
    let nanoseconds = 0n;
    for (const querySet of querySets) {
      const times = await readTimestamps(device, querySet);
      for (let i = 0; i < times.length; i += 2) nanoseconds += times[i + 1] - times[i];
    }
    return Number(nanoseconds) / 1e6;
  };
}

/** Profiles the second call, when pipelines and buffers exist. */
export function profileOnGpu(gpu: GPU | undefined, prepare: (device: GPUDevice) => Promise<Call>): Promise<Profile> {
  return withDevice(gpu, async (device) => {
    // Watched from the start, because the second call reuses the buffers of the first.
    const readbacks = watchReadbacks(device);
    const call = await prepare(device);
    await call();
    const uploads = watchUploads(device);
    const kernelTime = watchKernels(device);
    const start = performance.now();
    await call();
    const end = performance.now();
    const solveMs = end - readbacks.lastAt;
    return {
      totalMs: end - start,
      uploadBytes: uploads.bytes,
      uploadMs: uploads.ms,
      solveMs,
      kernelMs: await kernelTime(),
    };
  });
}
