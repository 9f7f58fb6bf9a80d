import * as flechette from '@uwdata/flechette';
import * as arrow from 'apache-arrow';
import { expect } from 'chai';
import { fitLinear } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectDigits } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';

const ROWS = 3000;
const START = Date.UTC(2024, 0, 1);
const DAY = 86_400_000;

/** Columns of each Arrow type, as the plain numbers that they stand for. */
const NUMBERS = {
  int8: range(ROWS, (k) => (k % 11) - 5),
  int64: range(ROWS, (k) => 2 ** 40 + ((k * k) % 13)),
  float16: range(ROWS, (k) => (k % 17) / 4),
  float32: range(ROWS, (k) => (k % 19) / 8),
  decimal32: range(ROWS, (k) => (k % 23) / 4 - 2),
  decimal128: range(ROWS, (k) => (k % 29) / 4 - 2),
  day: range(ROWS, (k) => START + (k % 31) * DAY),
  nanoseconds: range(ROWS, (k) => START + (k % 37) * 1000),
  bool: range(ROWS, (k) => Number(k % 3 === 0)),
};
const SLOPES = [1, 2, 3, 4, 5, 6, 7 / DAY, 0.008, 9];

/** Several record batches, with a null in the last. */
function arrowFile(): Uint8Array {
  const kind = range(ROWS, (k) => (k % 5 === 0 ? 'b' : 'a'));
  const y = kind.map((level, k) =>
    Object.values(NUMBERS).reduce(
      (sum, values, j) => sum + SLOPES[j] * (values[k] - values[0]),
      level === 'b' ? 10 : 0,
    ),
  );
  const table = flechette.tableFromArrays(
    {
      ...NUMBERS,
      decimal32: Int32Array.from(NUMBERS.decimal32, (value) => 100 * value),
      kind,
      y: y.map((value, k) => (k === ROWS - 5 ? null : value)),
    },
    {
      maxBatchRows: 700,
      types: {
        int8: flechette.int8(),
        int64: flechette.int64(),
        float16: flechette.float16(),
        float32: flechette.float32(),
        decimal32: flechette.int32(),
        decimal128: flechette.decimal(20, 2),
        day: flechette.dateDay(),
        nanoseconds: flechette.timestamp(flechette.TimeUnit.NANOSECOND),
        bool: flechette.bool(),
        kind: flechette.dictionary(flechette.utf8()),
        y: flechette.float64(),
      },
    },
  );
  // flechette's builder mis-scales 32-bit decimals, so their integers are given the type afterwards.
  Object.assign(table.getChild('decimal32').type, flechette.decimal(9, 2, 32));
  return flechette.tableToIPC(table, {}) as Uint8Array;
}

const READERS = {
  'apache-arrow': (bytes: Uint8Array) => arrow.tableFromIPC(bytes),
  'apache-arrow, sliced': (bytes: Uint8Array) => arrow.tableFromIPC(bytes).slice(333),
  flechette: (bytes: Uint8Array) => flechette.tableFromIPC(bytes),
  'flechette, with dates and big integers': (bytes: Uint8Array) =>
    flechette.tableFromIPC(bytes, { useDate: true, useBigInt: true, useDecimalInt: true }),
};

export const arrowCases: Case[] = Object.entries(READERS).map(([name, read]) => ({
  name: `every type of column is read from ${name}`,
  backends: ['cpu'],
  async run({ options }) {
    const model = await fitLinear(read(arrowFile()), { ...options, target: 'y', missing: 'drop' });
    expectDigits(termsOf(model).slice(1), [...SLOPES, 10], 8);
    expect([model.featureNames.at(-1), model.diagnostics.droppedRows]).to.deep.equal(['kind=b', 1]);
  },
}));
