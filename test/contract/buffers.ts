import { expect } from 'chai';
import { fitLinear, fitPca } from 'gramian';
import { range } from '../support/arrays.ts';
import { randomProblem } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

/** Counts the buffers made on a device, and the bytes sent to it. */
function watch(device: GPUDevice): { buffers: number; bytes: number } {
  const seen = { buffers: 0, bytes: 0 };
  const createBuffer = device.createBuffer.bind(device);
  const { queue } = device;
  const writeBuffer = queue.writeBuffer.bind(queue);
  device.createBuffer = (descriptor) => {
    seen.buffers++;
    return createBuffer(descriptor);
  };
  queue.writeBuffer = (buffer, offset, data, start, size) => {
    seen.bytes += size ?? 0;
    return writeBuffer(buffer, offset, data, start, size);
  };
  Object.defineProperty(device, 'queue', { value: queue });
  return seen;
}

export const bufferCases: Case[] = [
  {
    name: 'repeated fits make no new buffers',
    backends: ['webgpu'],
    async run({ newDevice }) {
      const device = await newDevice();
      const seen = watch(device);
      const { x, y } = randomProblem(300, 3);
      const counts: number[] = [];
      for (const _ of range(6, Number)) {
        await fitLinear(x, y, { backend: 'webgpu', device });
        counts.push(seen.buffers);
      }
      expect(counts[0]).to.be.above(0);
      expect(counts[5]).to.equal(counts[0]);
    },
  },
  {
    name: 'an iterative PCA uploads x once, and makes no buffers after its second pass',
    backends: ['webgpu'],
    async run({ newDevice }) {
      const device = await newDevice();
      const seen = watch(device);
      const [rows, cols] = [700, 300];
      const x = new Random(1).normalRows(rows, cols);
      const steps: (typeof seen)[] = [];
      const onProgress = ({ phase }: { phase: string }) => phase === 'iterate' && steps.push({ ...seen });
      await fitPca(x, { backend: 'webgpu', device, solver: 'subspace', components: 66, tolerance: 1e-4, onProgress });
      expect(steps.length).to.be.at.least(4);
      expect(steps[0].bytes).to.be.at.least(rows * cols * 8);
      expect(steps[3].bytes - steps[0].bytes).to.be.below((rows * cols * 8) / 2);
      expect(steps[3].buffers).to.equal(steps[1].buffers);
    },
  },
];
