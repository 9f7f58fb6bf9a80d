// Node crashes if Dawn's instance is collected, so this module holds it for the life of the process.
let dawn: GPU | undefined;

/** The runtime's own WebGPU, or else Dawn's. */
export async function runtimeGpu(): Promise<GPU> {
  if (globalThis.navigator?.gpu) return navigator.gpu;
  dawn ??= (await import('webgpu')).create([]);
  return dawn;
}
