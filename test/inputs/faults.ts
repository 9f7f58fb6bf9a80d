import { expect } from 'chai';
import { accumulate, fitLinear, fitPca, mergeMoments, solveLinear, upload } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, failureOf } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { batchesOf, LONG, PLANE, planeRow } from './stream-data.ts';

/** Replaces a device's `createBuffer` while `work` runs. */
async function withCreateBuffer(
  device: GPUDevice,
  create: (real: GPUDevice['createBuffer'], descriptor: GPUBufferDescriptor) => GPUBuffer,
  work: () => Promise<void>,
) {
  const real = device.createBuffer.bind(device);
  device.createBuffer = (descriptor) => create(real, descriptor);
  await work().finally(() => {
    device.createBuffer = real;
  });
}

export const faultCases: Case[] = [
  {
    name: 'a failed allocation gives the right answer on the CPU, or an error if WebGPU was demanded',
    backends: ['webgpu'],
    async run({ newDevice }) {
      const device = await newDevice();
      // The harness counts any reported error as a failure, so the fault goes in above its record of them.
      const popErrorScope = device.popErrorScope.bind(device);
      device.popErrorScope = async () => (await popErrorScope()) ?? ({ message: 'Out of memory.' } as GPUError);
      const model = await fitLinear(batchesOf(LONG, 10_000, planeRow), { device });
      expectDigits([model.count, ...termsOf(model)], [LONG, ...PLANE], 6);
      expect(model.diagnostics.fallback).to.include('Out of memory');
      await expectError(() => fitLinear([0, 1], [1, 3], { device, backend: 'webgpu' }), 'GPU_ERROR', 'Out of memory');
      expect((await upload([0, 1], { device })).location).to.equal('host');
      device.destroy();
    },
  },
  {
    name: 'repeated fits, failures, aborts and uploads leave no more buffers behind than the first of them',
    backends: ['webgpu'],
    async run({ options }) {
      const live = new Set<GPUBuffer>();
      const counting: Parameters<typeof withCreateBuffer>[1] = (real, descriptor) => {
        const buffer = real(descriptor);
        const destroy = buffer.destroy.bind(buffer);
        buffer.destroy = () => {
          live.delete(buffer);
          return destroy();
        };
        live.add(buffer);
        return buffer;
      };
      const x = range(20, (k) => [k, k % 3]);
      const y = x.map(([a, b]) => a - b);
      const round = async () => {
        const resident = await upload(x, options);
        await (await fitLinear(resident, y, options)).predict(x, options);
        resident.dispose();
        await fitPca(x, { ...options, solver: 'subspace', components: 1, tolerance: 1e-3 });
        await failureOf(() => fitLinear(x, [...y.slice(1), Number.NaN], options));
        const controller = new AbortController();
        await failureOf(() =>
          fitLinear(x, y, { ...options, signal: controller.signal, onProgress: () => controller.abort() }),
        );
      };
      await withCreateBuffer(options.device as GPUDevice, counting, async () => {
        for (let count = 0; count < 40; count++) await round();
      });
      expect(live.size, 'buffers, of which the pool keeps 32').to.be.at.most(32);
    },
  },
  {
    name: 'counts stay exact past 2³² rows',
    backends: ['cpu'],
    async run({ options }) {
      let moments = await accumulate([0, 1, 2], [1, 4, 5], options);
      for (let doubling = 0; doubling < 33; doubling++) moments = mergeMoments([moments, moments]);
      const model = solveLinear(moments);
      expect(model.count).to.equal(3 * 2 ** 33);
      expectClose([...termsOf(model), Number(model.residualSumOfSquares) / 2 ** 33], [4 / 3, 2, 2 / 3], 1e-12);
    },
  },
  {
    name: 'a stream that is too wide is refused at its first batch',
    backends: ['cpu'],
    async run({ options }) {
      let read = 0;
      function* wide() {
        for (; ; read++) yield { x: [new Float32Array(8193)], y: [1] };
      }
      await expectError(() => fitLinear(wide(), options), 'TOO_WIDE', '8192');
      expect(read).to.equal(0);
    },
  },
];
