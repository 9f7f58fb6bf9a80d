// What one pass over each workload asks of a real GPU. These are counts, so any adapter can give them: the plans are
// those for hardware, and the dispatches are counted and never run.
import type { Backend } from '../../src/backend/backend.ts';
import type { Design } from '../../src/backend/design.ts';
import type { Precision } from '../../src/backend/diagnostics.ts';
import { isBytes } from '../../src/backend/webgpu/byte-source.ts';
import { gramTiling } from '../../src/backend/webgpu/gram-plan.ts';
import { webgpuBackend } from '../../src/backend/webgpu/webgpu.ts';
import { Job } from '../../src/job/job.ts';
import { blockSize } from '../../src/pca/search-space.ts';
import { tinyOf } from '../problems/resize.ts';
import { WORKLOADS } from '../problems/workloads.ts';
import { figure, printHeading, printTable } from '../report/markdown.ts';
import { withDevice } from './adapter.ts';
import { designFor } from './designs.ts';
import { asLargeCard } from './device.ts';
import { onReadback, watchUploads } from './profile.ts';

/** The workload that is solved by products, and the vectors in its block. */
const ITERATIVE = { id: 'F', vectors: blockSize(10, 10_000) };

interface Pass {
  label: string;
  /** Useful multiply-adds for each byte that the kernel's workgroups load from Z. */
  intensity: number;
  run(): Promise<unknown>;
}

export function gramIntensity({ width }: Design, precision: Precision): number {
  const [valueBytes, columnBytes] = precision === 'f32' ? [1, 4] : [precision === 'i8' ? 1 : 4, 1];
  const { octets, side } = gramTiling(width * valueBytes);
  // A workgroup on the diagonal loads one panel and any other two, so every column is loaded once for each panel.
  const loaded = Math.ceil(octets / side) * width * valueBytes * columnBytes;
  return (width * (width + 1)) / 2 / loaded;
}

/** A workgroup's tile has 16 vectors. */
export const productIntensity = (vectors: number) => vectors / Math.ceil(vectors / 16) / 4;

function gramPass(backend: Backend, design: Design, precision: Precision): Pass {
  return {
    label: `Gram, ${precision}`,
    intensity: gramIntensity(design, precision),
    run: async () => backend.methods.find((method) => method.precision === precision)?.run(design, new Job({})),
  };
}

function* passesOver(backend: Backend, id: string, design: Design): Generator<Pass> {
  if (id !== ITERATIVE.id) {
    for (const precision of isBytes(design) ? (['i8'] as const) : (['f32', 'i32'] as const))
      yield gramPass(backend, design, precision);
    return;
  }
  const { vectors } = ITERATIVE;
  const operator = backend.gramOperator(design, vectors, true);
  const run = () => operator.times(new Float64Array(vectors * design.width).fill(1), new Job({}));
  const intensity = productIntensity(vectors);
  for (const which of ['first', 'each later']) yield { label: `Products, ${which}`, intensity, run };
  operator.dispose();
}

function countCommands(device: GPUDevice) {
  const counts = { dispatches: 0, submissions: 0, readbacks: 0, readBytes: 0 };
  const [create, submit] = [device.createCommandEncoder.bind(device), device.queue.submit.bind(device.queue)];
  device.queue.submit = (commands) => {
    counts.submissions += Math.min(1, [...commands].length);
    return submit(commands);
  };
  device.createCommandEncoder = () => {
    const encoder = create();
    const begin = encoder.beginComputePass.bind(encoder);
    encoder.beginComputePass = () => Object.assign(begin(), { dispatchWorkgroups: () => void counts.dispatches++ });
    return encoder;
  };
  onReadback(device, ({ length }) => {
    counts.readbacks++;
    counts.readBytes += length;
  });
  return counts;
}

export function printTraffic(gpu: GPU, tiny: boolean): Promise<void> {
  printHeading('What a pass asks of a GPU');
  return withDevice(gpu, async (device) => {
    const [counts, uploads] = [countCommands(device), watchUploads(device)];
    const backend = webgpuBackend(await asLargeCard(device));
    const rows: string[][] = [];
    for (const { id, create } of WORKLOADS.filter((each) => each.id < 'K')) {
      const design = designFor(tiny ? tinyOf(create()) : create());
      const { x, y } = design.data;
      const least = (x.data?.byteLength ?? 0) + (y?.data?.byteLength ?? 0);
      for (const { label, intensity, run } of passesOver(backend, id, design)) {
        Object.assign(counts, { dispatches: 0, submissions: 0, readbacks: 0, readBytes: 0 });
        uploads.bytes = 0;
        await run();
        const { dispatches, submissions, readbacks, readBytes } = counts;
        const figures = [
          uploads.bytes / 1e6,
          uploads.bytes / least,
          dispatches,
          submissions,
          readbacks,
          readBytes / 1e3,
        ];
        rows.push([id, label, ...[intensity, ...figures].map(figure)]);
      }
    }
    const moved = ['Uploaded MB', 'Over the input', 'Dispatches', 'Submissions', 'Readbacks', 'Read kB'];
    printTable(['Workload', 'Pass', 'Multiply-adds a byte', ...moved], rows);
  });
}
