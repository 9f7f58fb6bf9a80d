// URLs and Files, in Node and in Chromium, against a server on loopback.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { readTable } from 'gramian/io';
import { chromium } from 'playwright';
import { build, type Rolldown } from 'vite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sourceConfig } from '../../scripts/bundle.ts';
import { chromiumLaunchOptions } from '../../scripts/chromium.ts';

const FLIGHTS = 'node_modules/vega-datasets/data/flights-3m.parquet';
const SUM_OF_WHOLE = 195;
const files = new Map<string, Buffer>([
  ['/', Buffer.from('<!doctype html><input type="file" multiple>')],
  ['/t.csv', Buffer.from('whole;y\n94,5;1\n100,5;2\n')],
  ['/t.parquet', readFileSync('test/io/files/snappy.parquet')],
  ['/t.arrow', readFileSync('test/io/files/lz4.arrow')],
  ['/flights.parquet', readFileSync(FLIGHTS)],
]);
const ranges: number[] = [];

const server = createServer(({ url = '', headers }, response) => {
  const { pathname, search } = new URL(url, 'http://localhost');
  const bytes = files.get(pathname);
  const [, from, to] = (search !== '?whole' && /bytes=(\d+)-(\d*)/.exec(headers.range ?? '')) || [];
  const type = { 'content-type': pathname === '/' ? 'text/html' : 'text/javascript' };
  if (!bytes) response.writeHead(404).end();
  else if (search === '?zipped') response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(bytes));
  else if (search === '?cut') response.writeHead(200, { 'content-length': 999 }).write(bytes, () => response.destroy());
  else if (!from) response.writeHead(200, { ...type, 'content-length': bytes.length }).end(bytes);
  else {
    const part = bytes.subarray(Number(from), to ? Number(to) + 1 : undefined);
    ranges.push(part.length);
    const range = `bytes ${from}-${Number(from) + part.length - 1}/${bytes.length}`;
    response.writeHead(206, { 'content-range': range }).end(part);
  }
});
let origin: string;

beforeAll(async () => {
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
});
afterAll(() => {
  server.close().closeAllConnections();
});

const sum = (values: Iterable<unknown>) => [...values].reduce((total: number, value) => total + Number(value), 0);

test.each(['t.csv', 't.csv?zipped', 't.parquet', 't.parquet?whole', 't.parquet?zipped', 't.arrow'])(
  '%s reads from a URL',
  async (path) => {
    expect(sum((await readTable(`${origin}/${path}`)).whole)).toBe(SUM_OF_WHOLE);
  },
);

test('a file: URL reads', async () => {
  expect(sum((await readTable(pathToFileURL('test/io/files/lz4.arrow'))).whole)).toBe(SUM_OF_WHOLE);
});

test('one column of a Parquet file is fetched without the others', async () => {
  ranges.length = 0;
  expect((await readTable(`${origin}/flights.parquet`, { columns: ['date'] })).date.length).toBe(3e6);
  expect(sum(ranges)).toBeGreaterThan(1e6);
  expect(sum(ranges)).toBeLessThan(3e6);
});

test("a failed download is an error, which leaves out the URL's secrets", async () => {
  await expect(readTable(`${origin}/t.csv?cut`)).rejects.toMatchObject({ code: 'BAD_FILE' });
  await expect(readTable(`${origin}/no.csv?key=secret`)).rejects.toThrow(
    `${origin}/no.csv cannot be read: the server answered 404.`,
  );
  const error = await readTable(`${origin.replace('//', '//me:secret@')}/t.csv`).catch((error) => error);
  expect(error.message).toMatch(/cannot be read/);
  expect(error.message).not.toMatch(/secret/);
});

async function bundled(entry: string): Promise<Rolldown.OutputChunk> {
  const lib = { entry, formats: ['es' as const] };
  const config = { ...sourceConfig(), configFile: false as const, logLevel: 'warn' as const };
  const [{ output }] = (await build({
    ...config,
    build: { write: false, minify: false, lib },
  })) as Rolldown.RolldownOutput[];
  return output[0];
}

test('the core entry imports none of the file libraries', async () => {
  const FILE_CODE = /\/src\/(io|cli)\/|node_modules\/(papaparse|hyparquet|@uwdata|npyjs|lz4js|commander)/;
  const fileCode = async (entry: string) => (await bundled(entry)).moduleIds.filter((id) => FILE_CODE.test(id));
  expect(await fileCode('src/index.ts')).toEqual([]);
  expect((await fileCode('src/io/index.ts')).join()).toMatch(/papaparse/);
});

test('Chromium reads the Files that a user picks, and URLs', async () => {
  files.set('/io.js', Buffer.from((await bundled('src/io/index.ts')).code));
  const browser = await chromium.launch(chromiumLaunchOptions());
  try {
    const page = await browser.newPage();
    await page.goto(origin);
    const picked = ['zstd-v2.parquet', 'brotli.parquet', 'zstd.arrows', 'fortran.npy'];
    await page.setInputFiles(
      'input',
      picked.map((name) => resolve('test/io/files', name)),
    );
    // As text, since the test runner would rewrite an import() in a function.
    const sums = await page.evaluate(`(async () => {
      const { readTable } = await import('/io.js');
      const zipped = (await fetch('t.csv')).body.pipeThrough(new CompressionStream('gzip'));
      const sources = [...document.querySelector('input').files, 't.csv', '/t.parquet', new URL('t.arrow', location), zipped];
      const tables = await Promise.all(sources.map((source) => readTable(source)));
      return tables.map((table) => (table.whole ?? table.x1).reduce((total, value) => total + value));
    })()`);
    expect(sums).toEqual([195, 195, 195, 22, 195, 195, 195, 195]);
  } finally {
    await browser.close();
  }
});
