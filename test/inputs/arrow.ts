import * as flechette from '@uwdata/flechette';
import * as arrow from 'apache-arrow';
import { expect } from 'chai';
import { accumulate, fitLinear, fitRidgeCV, mergeMoments, solveLinear } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { TERMS, VECTORS, Y } from './vectors.ts';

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

const typeCases: Case[] = Object.entries(READERS).map(([name, read]) => ({
  name: `every type of column is read from ${name}`,
  backends: ['cpu'],
  async run({ options }) {
    const model = await fitLinear(read(arrowFile()), { ...options, target: 'y', missing: 'drop' });
    expectDigits(termsOf(model).slice(1), [...SLOPES, 10], 8);
    expect([model.featureNames.at(-1), model.diagnostics.droppedRows]).to.deep.equal(['kind=b', 1]);
  },
}));

const LIST_TYPES = [
  flechette.fixedSizeList(flechette.float32(), 3),
  flechette.fixedSizeList(flechette.float16(), 3),
  flechette.list(flechette.float64()),
  flechette.largeList(flechette.float32()),
];

function tablesOf(columns: Record<string, unknown[]>, options: flechette.TableBuilderOptions) {
  const bytes = flechette.tableToIPC(flechette.tableFromArrays(columns, options), {}) as Uint8Array;
  return [arrow.tableFromIPC(bytes), flechette.tableFromIPC(bytes)] as const;
}

const SIZES = ['small', 'medium', 'large', 'huge'];

/** A table whose dictionary is ordered as `SIZES` is. */
function orderedTables(sizes: string[]) {
  const size = flechette.dictionary(flechette.utf8(), flechette.int8(), true);
  // A builder orders its dictionary by first sight, so rows with no weight come first.
  const all = [...SIZES, ...sizes];
  const columns = { size: all, y: all.map((each) => 10 * SIZES.indexOf(each)), w: all.map((_, k) => Number(k > 3)) };
  return tablesOf(columns, { types: { size } });
}

export const arrowCases: Case[] = [
  ...typeCases,
  {
    name: 'lists are vectors, in a table or bare, and a bare column serves as y or weights',
    backends: ['cpu'],
    async run() {
      for (const v of LIST_TYPES) {
        for (const maxBatchRows of [7, 100]) {
          const [apache, other] = tablesOf({ v: VECTORS, y: Y, w: Y.map(() => 2) }, { types: { v }, maxBatchRows });
          for (const table of [apache, apache.slice(3), other]) {
            const [x, y, weights] = ['v', 'y', 'w'].map(
              (name) => (table as arrow.Table).getChild(name) as arrow.Vector,
            );
            // Small tables are copied at the call, and a stream's batches are not.
            for (const rows of [table, () => [table]])
              expectClose(termsOf(await fitLinear(rows, { target: 'y', weights: 'w' })), TERMS);
            expectClose(termsOf(await fitLinear(x, y, { weights })), TERMS);
            expectClose(termsOf(await fitLinear(() => [{ x, y, weights }])), TERMS);
          }
        }
      }
    },
  },
  {
    name: 'a bare column of 64-bit integers labels folds',
    backends: ['cpu'],
    async run() {
      const labels = Y.map((_, k) => k % 3);
      const { meanSquaredErrors } = await fitRidgeCV(VECTORS, Y, { folds: labels });
      const wide = BigInt64Array.from(labels, BigInt);
      for (const folds of [wide, arrow.makeVector(wide), flechette.columnFromArray(wide)])
        expectClose((await fitRidgeCV(VECTORS, Y, { folds })).meanSquaredErrors, meanSquaredErrors, 0);
    },
  },
  {
    name: 'a null or ragged list is named by its row',
    backends: ['cpu'],
    async run() {
      const withCell = (cell: unknown) => ({ v: VECTORS.map((each, k) => (k === 5 ? cell : each)), y: Y });
      for (const v of LIST_TYPES) {
        for (const table of tablesOf(withCell(null), { types: { v } })) {
          await expectError(() => fitLinear(table, { target: 'y' }), 'NON_FINITE', 'Row 5 of column "v"');
          expectClose(termsOf(await fitLinear(() => [table], { target: 'y', missing: 'drop' })), TERMS);
        }
      }
      for (const table of tablesOf(withCell([1, 2]), { types: { v: LIST_TYPES[2] } }))
        await expectError(() => fitLinear(() => [table], { target: 'y' }), 'SHAPE', 'Row 5 of column "v" has 2');
    },
  },
  {
    name: 'the array behind a small table may be refilled after the call',
    backends: ['cpu'],
    async run() {
      const y = Float64Array.of(2, 4, 6);
      const fitting = fitLinear(arrow.makeTable({ x: Float64Array.of(1, 2, 3), y }), { target: 'y' });
      y.fill(0);
      expectClose((await fitting).coefficients, [2]);
    },
  },
  {
    name: 'an ordered dictionary keeps its order, without the levels that no row has',
    backends: ['cpu'],
    async run() {
      const options = { target: 'y', weights: 'w' };
      for (const reader of [0, 1]) {
        const shards = [
          ['huge', 'large'],
          ['large', 'medium'],
        ].map((sizes) => orderedTables(sizes)[reader]);
        const models = [
          await fitLinear(orderedTables(['huge', 'large', 'medium'])[reader], options),
          await fitLinear(() => shards, options),
          solveLinear(mergeMoments(await Promise.all(shards.map((shard) => accumulate(shard, options))))),
        ];
        for (const model of models) {
          expect(model.featureNames).to.deep.equal(['size=large', 'size=huge']);
          expectClose(termsOf(model), [10, 10, 20]);
        }
      }
    },
  },
];
