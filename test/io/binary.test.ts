// The files come from scripts/fixtures/files.py.
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { tableFromIPC as flechetteTable } from '@uwdata/flechette';
import { tableFromArrays, tableFromIPC, tableToIPC } from 'apache-arrow';
import { fitLinear } from 'gramian';
import { openTable, readTable } from 'gramian/io';
import { expect, test } from 'vitest';
import { inChunks, plain } from './support.ts';

const path = (name: string) => `test/io/files/${name}`;
const START = Date.UTC(2024, 0, 1);
const column = (value: (row: number) => unknown, missing: unknown = Number.NaN) =>
  Array.from({ length: 40 }, (_, row) => (row % 7 === 3 ? missing : value(row)));
const TABLE = {
  whole: Array.from({ length: 40 }, (_, row) => row / 4),
  big: column((row) => 2 ** 60 + 1024 * (row % 5)),
  unsigned: column((row) => 2 ** 32 - 1 - (row % 3)),
  price: column((row) => ((row % 4) - 2) / 4),
  flag: column((row) => row % 2),
  time: column((row) => START + row / 2),
  day: column((row) => START + 86_400_000 * (row % 6)),
  level: column((row) => 'ébc'[row % 3], null),
};
const PARQUET = ['snappy', 'gzip', 'brotli', 'lz4', 'zstd-v2', 'plain-int96'].map((name) => `${name}.parquet`);
const TABLES = [...PARQUET, 'lz4.arrow', 'zstd.arrows', 'polars.arrows'];

test.each(TABLES)('%s gives every type of column, from a path and from a zipped stream', async (name) => {
  expect(plain(await readTable(path(name)))).toEqual(TABLE);
  expect(plain(await readTable(inChunks(gzipSync(readFileSync(path(name))), 100)))).toEqual(TABLE);
});

test.each(['snappy.parquet', 'lz4.arrow'])('%s gives exact text for a category', async (name) => {
  const columns = ['big', 'day', 'flag'];
  const { big, day, flag } = await readTable(path(name), { columns, categories: columns });
  expect(big.slice(1, 4)).toEqual(['1152921504606848000', '1152921504606849024', null]);
  expect([day[1], flag[1]]).toEqual(['2024-01-02T00:00:00.000Z', 'true']);
});

test.each(['replaced.arrows', 'deltas.arrows'])('%s follows its changing dictionary', async (name) => {
  expect((await readTable(path(name))).level).toEqual([...'ababcd']);
});

test.each(['file', 'stream'] as const)("apache-arrow's %s format reads", async (format) => {
  const bytes = tableToIPC(tableFromArrays({ x: Float32Array.of(1, 2.5), name: ['a', 'b'] }), format);
  expect(plain(await readTable(bytes))).toEqual({ x: [1, 2.5], name: ['a', 'b'] });
});

test.each(['f8', 'f2', 'i8', 'fortran', 'images', 'big-endian'])('%s.npy gives its columns', async (name) => {
  expect(plain(await readTable(path(`${name}.npy`)))).toEqual({
    x0: [0, 3, 6, 9],
    x1: [1, 4, 7, 10],
    x2: [2, 5, 8, 11],
  });
  expect(plain(await readTable(path(`${name}.npy`), { columns: ['x2'] }))).toEqual({ x2: [2, 5, 8, 11] });
});

test('a column with no values is read from LZ4', async () => {
  expect(plain(await readTable('test/io/files/unfilled-lz4.parquet'))).toEqual({
    x: [1, 2],
    none: [Number.NaN, Number.NaN],
  });
});

test('complex numbers are refused', async () => {
  await expect(readTable(path('complex.npy'))).rejects.toThrow(/array of real numbers/);
});

test.each(['spans.parquet', 'spans.arrow'])('%s gives milliseconds, whatever its units', async (name) => {
  const columns = Object.values(plain(await readTable(path(name))));
  expect(columns).toEqual(Array(8).fill([90_000, Number.NaN, 2000]));
});

test('a duration or a time of day has one unit in a file and in memory', async () => {
  const bytes = readFileSync(path('spans.arrow'));
  const names = await openTable(bytes).names();
  const x = Object.fromEntries(names.map((name) => [name, [0, 1000]]));
  for (const name of names) {
    const model = await fitLinear(x, [0, 1], { features: [name] });
    for (const table of [tableFromIPC(bytes), flechetteTable(bytes)]) {
      const { coefficients } = await fitLinear(table, [90, 0, 2], { features: [name], missing: 'drop' });
      expect(coefficients[0] / model.coefficients[0], name).toBeCloseTo(1, 9);
    }
  }
  for (const file of ['spans.arrow', 'spans.parquet'])
    expect(Object.values(await readTable(path(file), { categories: names }))).toEqual(
      Array(8).fill(['90000', null, '2000']),
    );
});

test('a Parquet page that fails its checksum is refused', async () => {
  const bytes = readFileSync(path('spans.parquet'));
  bytes[bytes.indexOf(new Uint8Array(Int32Array.of(90_000).buffer))]++;
  await expect(readTable(bytes)).rejects.toThrow(/fails its checksum/);
});

test('a second array in a .npy file is not passed over', async () => {
  const bytes = readFileSync(path('f8.npy'));
  await expect(readTable(Buffer.concat([bytes, bytes]))).rejects.toThrow(/does not hold the 4 × 3 values/);
});

test('a table lists its columns without reading their cells', async () => {
  expect(await openTable(path('nested.parquet')).names()).toEqual(expect.arrayContaining(['x', 'list']));
  expect(await openTable(new Blob(['a,b\n1,2\n2,oops\n3,4\n'])).names()).toEqual(['a', 'b']);
  expect(await openTable(new Blob(['a,b\n1,2\n']), { columns: ['b', 'a', 'a'] }).names()).toEqual(['b', 'a']);
  for (const file of ['lz4.arrow', 'snappy.parquet', 'f8.npy'])
    expect(await openTable(path(file)).names()).toEqual(Object.keys(await readTable(path(file))));
});

test("a fit takes the table's categories for its own, and passes over those that are no features", async () => {
  const file = new Blob(['zip,floor,y\n10,1,1\n20,1,5\n10,2,1\n20,2,5\n']);
  const model = await fitLinear(openTable(file, { categories: ['ZIP', 'floor'] }), { target: 'y', features: ['zip'] });
  expect([model.featureNames, model.intercept, ...model.coefficients]).toEqual([['zip=20'], 1, 4]);
});

test.each(['vectors.parquet', 'vectors-v2.parquet', 'vectors.arrow'])(
  '%s gives a vector for each list',
  async (name) => {
    const lists = Array.from({ length: 40 }, (_, k) => (k === 3 ? null : [k, k === 5 ? Number.NaN : 2 * k, 3 * k]));
    expect(plain(await readTable(path(name), { exclude: ['pair'] }))).toEqual({ f32: lists, i64: lists, fixed: lists });
  },
);

test.each(['ordered.parquet', 'ordered.arrow'])(
  '%s keeps the order of its levels, as it does in memory',
  async (name) => {
    const model = await fitLinear(openTable(path(name)), { target: 'y' });
    expect([model.featureNames, model.intercept]).toEqual([['grade=mid', 'grade=high'], expect.closeTo(10, 9)]);
  },
);

test('a nested column is refused only if it is used', async () => {
  await expect(readTable(path('nested.parquet'))).rejects.toThrow(
    /Columns "list", "pair" of .* hold nested values.*exclude: \["list","pair"\]/,
  );
  const model = await fitLinear(openTable(path('nested.parquet')), { target: '__index_level_0__', features: ['x'] });
  expect(model.coefficients[0]).toBeCloseTo(2, 12);
});

test.each(['zstd-v2.parquet', 'lz4.arrow', 'zstd.arrows', 'f8.npy', 'fortran.npy'])(
  '%s, cut short, is refused',
  async (name) => {
    const bytes = readFileSync(path(name));
    // An odd length, since an Arrow stream may end after any message.
    for (let length = 9; length < bytes.length; length += 2 * Math.ceil(bytes.length / 60)) {
      await expect(readTable(bytes.subarray(0, length)), `${length} bytes`).rejects.toMatchObject({ code: 'BAD_FILE' });
    }
  },
);

test.each(['spans.arrow', 'deltas.arrows'])(
  '%s, with any count made huge, is refused or keeps its rows',
  async (name) => {
    const bytes = readFileSync(path(name));
    const rowsOf = (table: object) => Object.values(table)[0].length;
    const rows = rowsOf(await readTable(bytes));
    const outcomes = new Set();
    for (let at = 3; at < bytes.length; at += 4)
      outcomes.add(await readTable(bytes.with(at, 0x7f)).then(rowsOf, (error) => error.code));
    expect([...outcomes].filter((outcome) => !['NOT_NUMERIC', 'COLUMN'].includes(outcome as string)).sort()).toEqual([
      rows,
      'BAD_FILE',
    ]);
  },
);

test('files of different formats make one table', async () => {
  const { whole } = await readTable([path('snappy.parquet'), Readable.from([readFileSync(path('zstd.arrows'))])]);
  expect([...whole]).toEqual([...TABLE.whole, ...TABLE.whole]);
  await expect(readTable([path('snappy.parquet'), path('f8.npy')])).rejects.toThrow(/f8.npy has no column "level"/);
});

test("3 million flights give scikit-learn's fit", async () => {
  const flights = openTable('node_modules/vega-datasets/data/flights-3m.parquet');
  const model = await fitLinear(flights, { target: 'delay', features: ['distance'], backend: 'cpu' });
  expect(model.count).toBe(3e6);
  expect(model.intercept / 7.102331715).toBeCloseTo(1, 6);
  expect(model.coefficients[0] / -0.00059384).toBeCloseTo(1, 4);
});
