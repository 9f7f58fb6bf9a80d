import type { GpuContext } from '../../src/backend/webgpu/context.ts';
import { gpuContext } from '../../src/backend/webgpu/device.ts';
import { type DeviceRates, submissionWork } from '../../src/backend/webgpu/rates.ts';
import { ratesWith } from '../../src/routing/rates.ts';
import { figure, printHeading, printTable } from '../report/markdown.ts';
import { describeAdapter } from './adapter.ts';

const LARGE_CARD: DeviceRates = { latencyMs: 0.3, upload: 8e6, f32: 2e10, integer: 1e10 };

/** Gives any device the plans of a large card that has passed the probe, so that what it is asked does not vary. */
export async function asLargeCard(device: GPUDevice): Promise<GpuContext> {
  const context = await gpuContext(device);
  context.trials.has = () => true;
  const rates = Promise.resolve(LARGE_CARD);
  return Object.assign(context, { rates, submissionWork: submissionWork(LARGE_CARD) });
}

/** The adapter, and the rates by which `'auto'` would choose on this machine. */
export async function printDevice(gpu: GPU, tiny: boolean): Promise<void> {
  const { name, software } = await describeAdapter(gpu);
  const caveat = software ? ' It is a software adapter, so no time of its own says anything of a GPU.' : '';
  const sizes = tiny ? ' Every size is tiny, whatever its label says.' : '';
  const features = [...((await gpu.requestAdapter({ powerPreference: 'high-performance' }))?.features ?? [])];
  printHeading('Adapter', `${name}, in Node ${process.versions.node}.${caveat}${sizes}`);
  console.log(`\nFeatures: ${features.sort().join(', ')}.`);
  const context = await gpuContext();
  const start = performance.now();
  const { latencyMs, upload, f32, integer, cpu } = await ratesWith(context);
  const peaks = ['f32', 'Dot products', 'One core, float64'].map((kind) => `${kind}, 10⁹/s`);
  printTable(
    ['Timed by the probe in, ms', 'Wait, ms', 'Upload, GB/s', ...peaks],
    [[performance.now() - start, latencyMs, ...[upload, f32, integer, cpu].map((rate) => rate / 1e6)].map(figure)],
  );
}
