import { tableFromArrays } from '@uwdata/flechette';
import { expect } from 'chai';
import { fitGroups } from 'gramian';
import { finish } from '../../src/base/steps.ts';
import { readCall } from '../../src/rows/call.ts';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectWithin } from '../support/expect.ts';

const cases: Case[] = [
  {
    name: 'columns of mixed types and Arrow chunks give the same rows from any start',
    run() {
      const [rows, types] = [2500, [Float64Array, Float64Array, Float64Array, Float64Array, Float32Array, Int32Array]];
      const cell = (row: number, j: number) => 16 * row + j;
      const columns = {
        ...Object.fromEntries(
          [...types, ...types].map((Type, j) => [`x${j}`, Type.from(range(rows, (row) => cell(row, j)))]),
        ),
        big: BigInt64Array.from(range(rows, (row) => BigInt(cell(row, 12)))),
        gappy: range(rows, (row) => (row === 1000 ? null : cell(row, 13))),
      };
      for (const table of [columns, tableFromArrays(columns, { maxBatchRows: 777 })]) {
        const { x } = finish(readCall({ caller: 'test', rules: {}, target: 'none' }, [table]));
        for (const start of [2499, 0, 770]) {
          const values = new Float64Array(3 + (rows - start) * 14);
          x.copyRows(start, rows - start, values, 3);
          const wrong = values.subarray(3).map((value, at) => value - cell(start + Math.floor(at / 14), at % 14));
          expect([...wrong.filter((error) => error !== 0)]).to.deep.equal(start > 1000 ? [] : [Number.NaN]);
        }
      }
    },
  },
  {
    name: 'rows of other kinds may follow plain ones, and text in any cell is refused',
    run() {
      const read = (rows: unknown[]) => {
        const values = new Float64Array(1 + 20 * rows.length);
        finish(readCall({ caller: 'test', rules: {}, target: 'none' }, [rows])).x.copyRows(0, rows.length, values, 1);
        return [...values.subarray(1)];
      };
      const plain = range(4, (row) => range(20, (j) => 20 * row + j + 0.5));
      const withCell = (column: number, cell: unknown) => plain[1].map((value, j) => (j === column ? cell : value));
      for (const column of [0, 11, 19]) {
        const mixed = [plain[0], withCell(column, null), Float32Array.from(plain[2]), plain[3]];
        expect(read(mixed)).to.deep.equal([plain[0], withCell(column, Number.NaN), plain[2], plain[3]].flat());
        expect(() => read([plain[0], withCell(column, '7')])).to.throw(`x[1][${column}] is "7"`);
      }
    },
  },
  {
    name: 'many interleaved groups get their own rows, from typed arrays and from a long stream',
    async run({ options }) {
      const [rows, groups] = [150_000, 300];
      const key = Int32Array.from(range(rows, (row) => row % groups));
      const x = Float32Array.from(key, (_, row) => row % 13);
      const y = Float64Array.from(key, (own, row) => own * x[row] + 1);
      const inMemory = await fitGroups(x, y, { ...options, groupBy: key });
      const streamed = await fitGroups(() => [{ x, y, key }], { ...options, target: 'y', groupBy: 'key' });
      for (const fits of [inMemory, streamed]) {
        expect(fits.groups.map(({ model }) => model.count)).to.deep.equal(range(groups, () => rows / groups));
        expectWithin(
          fits.groups.map(({ model }) => model.coefficients[0]),
          range(groups, Number),
          1e-6,
        );
      }
      expectWithin(await inMemory.predict(x, { ...options, groupBy: key }), y, 1e-6);
    },
  },
  {
    name: 'predictions by key whose terms cancel are made in more digits',
    async run({ options }) {
      const x = range(16, (row) => [row & 1, (row >> 1) & 1]);
      const groupBy = x.map((_, row) => row >> 3);
      const fits = await fitGroups(
        x,
        x.map(([a, b]) => a - b),
        { ...options, groupBy },
      );
      const precisions: string[] = [];
      for (const size of [1, 2 ** 53]) {
        const onDiagnostics = ({ precision }: { precision: string }) => precisions.push(precision);
        expectWithin(await fits.predict([[size + 2, size]], { ...options, groupBy: [1], onDiagnostics }), [2], 1e-6);
      }
      expect(precisions).to.deep.equal(['f64', 'extended']);
    },
  },
];

export const readingCases = cases.map((each): Case => ({ ...each, backends: ['cpu'] }));
