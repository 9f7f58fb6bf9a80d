import { expect } from 'chai';
import { fitLinear, fitPca } from 'gramian';
import { range } from '../support/arrays.ts';
import { randomProblem } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import { trafficOf } from '../support/traffic.ts';
import type { Case } from './case.ts';

/** `work` may ask at any time how many buffers have been made on the device since it began. */
async function countingBuffers(device: GPUDevice, work: (made: () => number) => Promise<unknown>): Promise<void> {
  const { createBuffer } = device;
  let made = 0;
  device.createBuffer = (descriptor) => {
    made++;
    return createBuffer.call(device, descriptor);
  };
  await work(() => made).finally(() => {
    device.createBuffer = createBuffer;
  });
}

export const bufferCases: Case[] = [
  {
    name: 'repeated fits make no new buffers',
    backends: ['webgpu'],
    async run({ device, options }) {
      const { x, y } = randomProblem(300, 3);
      await fitLinear(x, y, options);
      await countingBuffers(device as GPUDevice, async (made) => {
        for (const _ of range(5, Number)) await fitLinear(x, y, options);
        expect(made()).to.equal(0);
      });
    },
  },
  {
    name: 'an iterative PCA uploads x once, and makes no buffers after its second pass',
    backends: ['webgpu'],
    async run({ device, options }) {
      const [rows, cols] = [600, 40];
      const x = new Random(1).normalRows(rows, cols).map((row) => row.map((value, j) => value * 0.95 ** j));
      const counts: number[] = [];
      const [{ sent }] = await trafficOf(device as GPUDevice, () =>
        countingBuffers(device as GPUDevice, (made) => {
          const onProgress = ({ phase }: { phase: string }) => phase === 'iterate' && counts.push(made());
          return fitPca(x, { ...options, solver: 'subspace', components: 2, onProgress });
        }),
      );
      expect(counts.length).to.be.at.least(4);
      expect(sent / (rows * cols * 8), 'copies of x').to.be.within(1, 1.5);
      expect(counts[3]).to.equal(counts[1]);
    },
  },
];
