import { afterAll, expect, test } from 'vitest';
import { openHarness } from './contract/harness.ts';
import { runtimeGpu } from './support/gpu.ts';

const harness = await openHarness(await runtimeGpu());
afterAll(() => harness.close());

const invalidBuffer = { size: 4, usage: 0 };

test('a missing adapter fails the run', async () => {
  await expect(openHarness(undefined)).rejects.toThrow('no WebGPU adapter');
});

test('a validation error fails its case', async () => {
  const run = harness.run({ name: 'invalid', run: ({ device }) => void device?.createBuffer(invalidBuffer) }, 'webgpu');
  await expect(run).rejects.toThrow('WebGPU errors');
});

test('a validation error fails its case even when the code under test catches it', async () => {
  async function catchError({ device }: { device?: GPUDevice }) {
    device?.pushErrorScope('validation');
    device?.createBuffer(invalidBuffer);
    await device?.popErrorScope();
  }
  await expect(harness.run({ name: 'caught', run: catchError }, 'webgpu')).rejects.toThrow('WebGPU errors');
});
