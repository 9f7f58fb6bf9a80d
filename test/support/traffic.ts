const [COPY_SRC, UNIFORM] = [4, 64];

/** The bytes that cross between the host and a device while `work` runs, apart from the dispatches' parameters. */
export async function traffic(device: GPUDevice, work: () => Promise<void>): Promise<number> {
  let bytes = 0;
  const queue: GPUQueue = Object.getPrototypeOf(device.queue);
  const buffers: GPUBuffer = Object.getPrototypeOf(device.createBuffer({ size: 4, usage: COPY_SRC }));
  const [{ writeBuffer }, { mapAsync }] = [queue, buffers];
  queue.writeBuffer = function (buffer, offset, data, start, size) {
    if (!(buffer.usage & UNIFORM)) bytes += size ?? data.byteLength;
    return writeBuffer.call(this, buffer, offset, data, start, size);
  };
  buffers.mapAsync = function (mode, offset, size) {
    bytes += size ?? this.size;
    return mapAsync.call(this, mode, offset, size);
  };
  await work().finally(() => {
    [queue.writeBuffer, buffers.mapAsync] = [writeBuffer, mapAsync];
  });
  return bytes;
}
