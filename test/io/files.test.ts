// JSON, compressed files, folders, and what is no table.
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { fitLinear } from 'gramian';
import { openTable, readTable } from 'gramian/io';
import { describe, expect, test } from 'vitest';
import { ByteQueue } from '../../src/io/bytes/queue.ts';
import { gunzip, unzipped } from '../../src/io/bytes/unzip.ts';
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

  const RECORDS = '[{"x":5,"y":"u"},{"x":3,"y":"v"}]';
  test.each([
    `{"status":"ok","data":${RECORDS}}`,
    '{"x":[5,3],"y":["u","v"]}',
    '[["x","y"],["5","u"],["3","v"]]',
    // pandas' default, from a sorted frame, and its orients 'split' and 'table'.
    '{"x":{"7":5,"2":3},"y":{"7":"u","2":"v"}}',
    '{"columns":["x","y"],"index":[7,2],"data":[[5,"u"],[3,"v"]]}',
    '{"schema":{"primaryKey":["index"]},"data":[{"index":7,"x":5,"y":"u"},{"index":2,"x":3,"y":"v"}]}',
  ])('%s is a table, on one line or on many', async (text) => {
    for (const form of [text, `${text}\n\n`, text.replaceAll(/[{[,]/g, '$&\n ')])
      expect(plain(await readTable(inChunks(Buffer.from(form), 5)))).toEqual({ x: [5, 3], y: ['u', 'v'] });
  });

  test('one line may be one row, and what may be read in two ways is refused', async () => {
    expect(await read('{"v":[1,2]}\n')).toEqual({ v: [[1, 2]] });
    for (const text of ['{"0":{"x":1},"1":{"x":2}}', '{"a":{"2023":1},"b":{"2023":2}}', '{"a":[1],"b":[1,2]}'])
      await expect(read(text)).rejects.toThrow(/orient='records'/);
    await expect(read(`{"a":${RECORDS},"b":${RECORDS}}`)).rejects.toThrow(/several lists of rows: "a", "b"/);
    await expect(read('[["x","y"],[1,2,3]]')).rejects.toThrow(/2 names, but its rows have 3 values/);
  });

  test('a number keeps its point beside text with a decimal comma', async () => {
    expect((await read('[{"x":"2,5"},{"x":1.234}]', { decimal: ',', na: ['-9'] })).x).toEqual([2.5, 1.234]);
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

  const squares = range(400, (k) => k * k);
  const summed = readFileSync('test/io/files/summed.csv.zst');
  const unpacked = async (bytes: Uint8Array) => {
    const queue = await unzipped(new ByteQueue(inChunks(bytes, 99)), 't.zst');
    return new TextDecoder().decode(await queue.take(Infinity));
  };

  test('Zstd with a checksum is right or refused, whichever byte is damaged', async () => {
    const skippable = Buffer.of(0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9);
    const right = `x\n${squares.join('\n')}${'\n'.repeat(400_001)}`;
    expect((await unpacked(Buffer.concat([skippable, summed]))) === right).toBe(true);
    for (let at = 4; at < summed.length; at += 11)
      expect((await unpacked(summed.with(at, summed[at] ^ 4)).catch(() => right)) === right, `byte ${at}`).toBe(true);
    await expect(readTable(summed.with(-1, ~summed[summed.length - 1]))).rejects.toThrow(/fails its checksum/);
    await expect(unpacked(summed.subarray(0, -4))).rejects.toThrow(/its end is missing/);
  });

  test('Zstd that claims a huge window is refused, in any frame', async () => {
    const gigabyte = summed.with(5, 20 << 3);
    for (const bytes of [gigabyte, Buffer.concat([summed, gigabyte])])
      await expect(unpacked(bytes)).rejects.toThrow(/over 33,554,432 bytes in a Zstd window.* Unpack it first/);
  });

  test('Zstd of several frames', async () => {
    const bytes = readFileSync('test/io/files/squares.csv.zst');
    expect([...(await readTable(bytes)).x]).toEqual(squares);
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

test.each([
  ['t.csv', 'a zip archive, such as .zip or .npz. Unpack it first.'],
  ['[Content_Types].xml', 'a workbook or a document. Save the table as CSV'],
])('a zip archive that starts with %s gets advice that suits it', async (entry, message) => {
  await expect(readTable(zipSync({ [entry]: Buffer.from('x\n1\n') }))).rejects.toThrow(message);
});
