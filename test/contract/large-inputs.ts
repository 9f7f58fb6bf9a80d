// Inputs past what one f32 sum, one dispatch or one binding can hold at the default limits.
import { expect } from 'chai';
import { fitLinear } from 'gramian';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectWithin } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { withBindingsOf } from '../support/traffic.ts';
import type { Case } from './case.ts';

const MAX_WORKGROUPS = 65_535;

function parity(bits: number): number {
  let odd = 0;
  for (let rest = bits; rest > 0; rest >>= 1) odd ^= rest & 1;
  return odd;
}

export function dispatchLimitCases(workgroupSize: number): Case[] {
  return [-1, 0, 1].map((extra) => {
    const rows = MAX_WORKGROUPS * workgroupSize + extra;
    return {
      name: `all ${rows} rows count, at the dispatch limit for workgroups of ${workgroupSize}`,
      async run({ options }) {
        const x = new Float32Array(rows).map((_, k) => k % 1024);
        const y = x.map((value) => 1 + 2 * value);
        const model = await fitLinear(x, y, options);
        expect(model.count).to.equal(rows);
        expectDigits(model.coefficients, [2], 6);
        // The slope's allowance times the mean of x.
        expectWithin(model.intercept, 1, 2e-6 * 512);

        // A line fits any subset of those rows. It takes an outlier to show that the last row was summed.
        y[rows - 1] += 2 ** 16;
        const { residualSumOfSquares } = await fitLinear(x, y, { ...options, tolerance: 1e-2 });
        expectDigits(residualSumOfSquares, 2 ** 32, 2);
      },
    };
  });
}

export const largeInputCases: Case[] = [
  {
    name: 'many Float32 rows with large offsets keep their digits',
    async run({ options, device }) {
      const rows = device ? 1e5 : 1e6;
      const data = new Float32Array(2 * rows).map((_, i) => (i % 2 ? 2000 + ((i >> 1) % 7) : 1000 + ((i >> 1) % 1000)));
      const y = new Float32Array(rows).map((_, k) => 2 + 3 * data[2 * k] - 5 * data[2 * k + 1]);
      expectClose(termsOf(await fitLinear({ data, rows, cols: 2 }, y, options)), [2, 3, -5]);
    },
  },
  // These take minutes on a software adapter, which runs their like in the long suite.
  ...dispatchLimitCases(64).map((each): Case => ({ ...each, backends: ['cpu'] })),
  {
    name: 'more rows than one storage binding holds are all fitted',
    async run({ options, device }) {
      const [rows, cols] = [2 ** (device ? 12 : 20) + 64, 32];
      const data = new Float32Array(rows * cols);
      const y = new Float64Array(rows);
      for (let k = 0; k < rows; k++) {
        for (let j = 0; j < cols; j++) {
          data[k * cols + j] = 1 - 2 * parity(k & (j + 1));
          y[k] += (j + 1) * data[k * cols + j];
        }
      }
      const model = await withBindingsOf(device, 2 ** 19, () => fitLinear({ data, rows, cols }, y, options));
      expect(model.count).to.equal(rows);
      expectWithin(
        termsOf(model),
        range(cols + 1, (j) => j),
        1e-4,
      );
    },
  },
];
