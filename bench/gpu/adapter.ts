export interface AdapterDescription {
  name: string;
  software: boolean;
}

async function requestAdapter(gpu: GPU | undefined): Promise<GPUAdapter> {
  const adapter = await gpu?.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('No WebGPU adapter was found.');
  return adapter;
}

export async function describeAdapter(gpu: GPU | undefined): Promise<AdapterDescription> {
  const { vendor, architecture, device, description, isFallbackAdapter } = (await requestAdapter(gpu)).info;
  return { name: [vendor, architecture, device, description].filter(Boolean).join(', '), software: isFallbackAdapter };
}

/** Lends a device, with timestamps where the adapter has them. An invalid command would time as free, so it throws. */
export async function withDevice<T>(gpu: GPU | undefined, use: (device: GPUDevice) => Promise<T>): Promise<T> {
  const adapter = await requestAdapter(gpu);
  const device = await adapter.requestDevice({
    requiredFeatures: adapter.features.has('timestamp-query') ? ['timestamp-query'] : [],
  });
  try {
    device.pushErrorScope('validation');
    const result = await use(device);
    const error = await device.popErrorScope();
    if (error) throw new Error(error.message);
    return result;
  } finally {
    device.destroy();
  }
}
