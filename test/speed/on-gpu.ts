import { expect } from 'chai';
import { fitLinear, leverage, residuals, summarizeRobust, upload } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose } from '../support/expect.ts';

const COPY_SRC_AND_DST = 0x04 | 0x08;

const cases: Case[] = [
  {
    name: 'a second pass downloads the rows of a GPUBuffer',
    async run({ options }) {
      const device = options.device as GPUDevice;
      // The noise has no part along x or the constant.
      const [x, noise] = [range(2000, (row) => (row >> 1) % 2), range(2000, (row) => 1 - 2 * (row % 2))];
      const y = x.map((value, row) => 3 * value + noise[row]);
      const model = await fitLinear(x, y);
      const onDevice = async <Result>(call: (x: never, y: never) => Promise<Result>) => {
        const buffers = [x, y].map((values) => {
          const buffer = device.createBuffer({ size: 4 * values.length, usage: COPY_SRC_AND_DST });
          device.queue.writeBuffer(buffer, 0, Float32Array.from(values));
          return buffer;
        });
        const both = await Promise.all(buffers.map((buffer) => upload({ buffer, rows: x.length }, options)));
        return call(both[0] as never, both[1] as never).finally(() => {
          for (const each of both) each.dispose();
          for (const buffer of buffers) buffer.destroy();
        });
      };
      expectClose(await onDevice((xs, ys) => residuals(model, xs, ys)), noise);
      expectClose(
        await onDevice((xs, ys) => leverage(model, xs, ys)),
        range(2000, () => 1 / 1000),
      );
      const { terms } = await onDevice((xs, ys) => summarizeRobust(model, xs, ys, { errors: 'HC0' }));
      expect(terms[1].standardError).to.be.closeTo(Math.sqrt(2 / 1000), 1e-7);
    },
  },
];

export const onGpuCases = cases.map((each): Case => ({ ...each, backends: ['webgpu'] }));
