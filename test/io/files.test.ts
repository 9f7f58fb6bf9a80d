// JSON, compressed files, folders, and what is no table.
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { fitLinear } from 'gramian';
import { openTable, readTable } from 'gramian/io';
import { describe, expect, test } from 'vitest';
import { ByteQueue } from '../../src/io/bytes/queue.ts';
import { gunzip } from '../../src/io/bytes/unzip.ts';
import { scratchFolder } from '../cli/support.ts';
import { range } from '../support/arrays.ts';
import { file, following, inChunks, plain, read } from './support.ts';

describe('JSON', () => {
  const ROWS = [
    { x: 1.5, kind: 'u', day: '2024-01-15', on: true },
    { kind: null, x: null, day: '2024-01-16T12:00Z', on: false },
    { x: '-2', kind: 'v', day: null },
  ];
  const TABLE = {
    x: [1.5, Number.NaN, -2],
    kind: ['u', null, 'v'],
    day: [Date.UTC(2024, 0, 15), Date.UTC(2024, 0, 16, 12), Number.NaN],
    on: [1, 0, Number.NaN],
  };
  const jsonLines = (rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\r\n`).join('');

  test.each([JSON.stringify(ROWS), `\ufeff${JSON.stringify(ROWS, null, 2)}`, jsonLines(ROWS)])('%#', async (text) => {
    expect(plain(await readTable(inChunks(Buffer.from(text), 3)))).toEqual(TABLE);
  });

  test("Python's NaN is missing, and a comment does not make it CSV", async () => {
    expect(await read('{"x": NaN, "y": -Infinity, "z": "a NaN"}')).toEqual({
      x: [Number.NaN],
      y: [-Infinity],
      z: ['a NaN'],
    });
    await expect(read('// Export\n{"x": 1, "y": 2}\n')).rejects.toThrow(/^Line 1 .*JSON must/);
  });

  test('a list of numbers is a vector', async () => {
    expect((await read('{"v":[1,null]}\n{"v":null}\n{"v":[3,4]}')).v).toEqual([[1, Number.NaN], null, [3, 4]]);
  });

  test('rows may be arrays', async () => {
    for (const text of ['[[1,2],[3,4]]', '[1, 2]\n[3, 4]\n'])
      expect(await read(text)).toEqual({ x0: [1, 3], x1: [2, 4] });
    expect(await read('[m],[kg]\n1,2\n')).toEqual({ '[m]': [1], '[kg]': [2] });
  });

  test('a fault is named by its line', async () => {
    const rows = range(5000, (k) => ({ x: k, late: null }));
    await expect(read(`${jsonLines(rows)}{"x":`)).rejects.toThrow(/^Line 5001 of t.csv is not a row/);
    await expect(read(jsonLines([...rows, { x: 'soon' }]))).rejects.toThrow(/^Line 5001 of t.csv, column "x"/);
    await expect(read(jsonLines([...rows, { z: 1 }]))).rejects.toThrow(/^Line 5001 of t.csv is the first with "z"/);
    expect((await read(jsonLines([...rows, { late: 'u' }]))).late.slice(-2)).toEqual([null, 'u']);
    await expect(read('{"x":{"0":1},"y":{"0":2}}')).rejects.toThrow(/orient='records'/);
    expect((await following('{"x":1,"a":{},"b":{"c":1}}')).table).toEqual({ x: [1] });
  });
});

describe('compression', () => {
  const text = `x\n${range(30_000, (k) => k * k).join('\n')}\n`;
  const members = Buffer.concat(
    [text.slice(0, 7), '', text.slice(7, 200_000), text.slice(200_000)].map((part) => gzipSync(part)),
  );
  const asBrowsersDo = (bytes: Uint8Array) => readTable(gunzip(new ByteQueue(inChunks(bytes, 999))));

  test.each([readTable, asBrowsersDo])('gzip of several members is read whole, and checked', async (reader) => {
    expect([...(await reader(members)).x]).toEqual(range(30_000, (k) => k * k));
    for (const bytes of [
      members.subarray(0, -3),
      members.subarray(0, -999),
      members.with(-6, ~members[members.length - 6]),
    ])
      await expect(reader(bytes)).rejects.toMatchObject({ code: 'BAD_FILE' });
  });

  test('Zstd', async () => {
    const bytes = readFileSync('test/io/files/squares.csv.zst');
    expect([...(await readTable(bytes)).x]).toEqual(range(400, (k) => k * k));
    await expect(readTable(bytes.subarray(0, -9))).rejects.toMatchObject({ code: 'BAD_FILE' });
  });
});

describe('folders', () => {
  const at = scratchFolder();
  const write = (name: string, text: string | Buffer) => {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text);
    return at(name);
  };
  // y = x + 10 in the east, and x in the west.
  const parts = [
    write('sales/region=east/year=2023/0.csv', 'x,y\n1,11\n2,12\n'),
    write('sales/region=w%2Fest/year=2024/0.csv', 'Y,X\n5,5\n7,7\n'),
  ];
  for (const name of ['_SUCCESS', '.0.csv.crc']) write(`sales/${name}`, '?');
  write('sales/region=east/year=2023/1.csv', '');
  const TABLE = {
    x: [1, 2, 5, 7],
    y: [11, 12, 5, 7],
    region: ['east', 'east', 'w/est', 'w/est'],
    year: [2023, 2023, 2024, 2024],
  };

  test('their keys are columns, as a folder or as a list', async () => {
    for (const source of [at('sales'), parts]) {
      expect(plain(await readTable(source))).toEqual(TABLE);
      expect(plain(await readTable(source, { columns: ['year'], categories: ['year'] }))).toEqual({
        year: TABLE.year.map(String),
      });
      const model = await fitLinear(openTable(source, { exclude: ['year'] }), { target: 'y' });
      expect([...model.coefficients]).toEqual([expect.closeTo(1, 9), expect.closeTo(-10, 9)]);
    }
  });

  test('a single file has them only if they are asked for', async () => {
    expect(await openTable(parts[0]).names()).toEqual(['x', 'y']);
    expect(plain(await readTable(parts[0], { columns: ['region'] }))).toEqual({ region: ['east', 'east'] });
  });

  test("Parquet's parts have them too, unless they hold that column themselves", async () => {
    for (const key of ['1', '__HIVE_DEFAULT_PARTITION__'])
      write(`binary/level=z/k=${key}/0.parquet`, readFileSync('test/io/files/snappy.parquet'));
    const { k, level } = await readTable(at('binary'));
    expect([k[39], k[40], level[1]]).toEqual([1, Number.NaN, 'b']);
  });

  test('a Delta table is refused, since it keeps deleted rows', async () => {
    write('delta/_delta_log/0.json', '{}');
    await expect(readTable(at('delta'))).rejects.toThrow(/has a _delta_log/);
  });

  test('a file that is rewritten while it is read gives no mixture', async () => {
    const path = write('changing.csv', `x\n${'1\n'.repeat(2e6)}`);
    utimesSync(path, 1, 1);
    const reading = async () => {
      for await (const _ of openTable(path)()) writeFileSync(path, 'x\n2', { flag: 'r+' });
    };
    await expect(reading()).rejects.toThrow(/changed while it was being read/);
  });
});

test.each([
  [readFileSync('docs/playground.png'), 'an image'],
  [Buffer.from('%PDF-1.7\n%\xe2\xe3\n', 'latin1'), 'a PDF'],
  [Buffer.from('<!DOCTYPE html>\n<p>Sign in'), 'a web page or XML'],
  [Buffer.from(Int32Array.of(1, 2, 200).buffer), 'binary data'],
])('%#: what is no table is said to be none', async (bytes, kind) => {
  await expect(readTable(file(bytes))).rejects.toThrow(`t.csv is not a table: it is ${kind}.`);
});
