/** Loads Dawn and installs it where libraries written for browsers look for WebGPU. */
export async function installDawn(): Promise<GPU> {
  if (!globalThis.navigator?.gpu) {
    const { create, globals } = await import('webgpu');
    Object.assign(globalThis, globals);
    // Node 20 has no navigator, and jax-js reads its user agent.
    if (!globalThis.navigator) Object.assign(globalThis, { navigator: { userAgent: 'Node.js' } });
    // This reference also keeps the instance alive. Node crashes if it is collected.
    // Timestamps would otherwise come in steps of 66 µs, which is longer than many a dispatch.
    Object.assign(navigator, { gpu: create(['disable-dawn-features=timestamp_quantization']) });
  }
  return navigator.gpu;
}
