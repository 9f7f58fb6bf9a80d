// URLs and Files, in Node and in Chromium, against a server on loopback.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { readTable } from 'gramian/io';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { dump } from 'npyjs';
import { chromium } from 'playwright';
import { build, type Rolldown } from 'vite';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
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
/** Its 200 columns are in 5 row groups, and column j of row k is k + j. */
const wide = (shift: number) => {
  const column = (j: number) => ({ name: `c${j}`, data: Float64Array.from({ length: 1000 }, (_, k) => k + j + shift) });
  const columnData = Array.from({ length: 200 }, (_, j) => column(j));
  return Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 200, codec: 'UNCOMPRESSED' }));
};
const [WIDE, REPLACEMENT] = [wide(0.5), wide(0.25)];
files.set('/wide.parquet', WIDE);
const ranges: number[] = [];
const traffic = { requests: 0, open: 0, mostOpen: 0 };
beforeEach(() => {
  ranges.length = 0;
  Object.assign(traffic, { requests: 0, mostOpen: 0 });
});

/** The query says how the host behaves. */
const server = createServer(async ({ url = '', headers }, response) => {
  const { pathname, searchParams: quirks } = new URL(url, 'http://localhost');
  const request = ++traffic.requests;
  traffic.mostOpen = Math.max(traffic.mostOpen, ++traffic.open);
  await setTimeout(2);
  traffic.open--;
  const replaced = quirks.has('replaced') && request > 3;
  const bytes = replaced ? REPLACEMENT : files.get(pathname);
  const [, from, to] = (!quirks.has('whole') && /bytes=(\d+)-(\d*)/.exec(headers.range ?? '')) || [];
  response.setHeader('access-control-allow-origin', '*');
  response.setHeader('cache-control', 'no-store');
  response.setHeader('content-type', pathname === '/' ? 'text/html' : 'text/javascript');
  const validator = quirks.get('by') ?? 'last-modified';
  if (validator) response.setHeader(validator, new Date(replaced ? 2e12 : 1e12).toUTCString());
  if (!bytes) return response.writeHead(404).end();
  if (quirks.has('down') || (quirks.has('flaky') && request % 3 === 1)) return response.writeHead(503).end();
  if (quirks.has('cut'))
    return response.writeHead(200, { 'content-length': 999 }).write(bytes, () => response.destroy());
  let part = bytes.subarray(Number(from ?? 0), to ? Number(to) + 1 : undefined);
  if (from) {
    ranges.push(part.length);
    response.setHeader('content-range', `bytes ${from}-${Number(from) + part.length - 1}/${bytes.length}`);
  } else if (quirks.has('zipped')) {
    part = gzipSync(part, { level: 1 });
    response.setHeader('content-encoding', 'gzip');
  }
  return response.writeHead(from ? 206 : 200, { 'content-length': part.length }).end(part);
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
  expect((await readTable(`${origin}/flights.parquet`, { columns: ['date'] })).date.length).toBe(3e6);
  expect(sum(ranges)).toBeGreaterThan(1e6);
  expect(sum(ranges)).toBeLessThan(3e6);
});

const SUM_OF_C199 = 499_500 + 199_500;

test('neighbouring ranges are fetched as one, and a server that fails now and then is asked again', async () => {
  expect(sum((await readTable(`${origin}/wide.parquet`)).c199)).toBe(SUM_OF_C199);
  expect(ranges.length).toBeGreaterThan(2);
  expect(traffic.requests).toBeLessThanOrEqual(7);
  expect(sum((await readTable(`${origin}/wide.parquet?flaky`)).c199)).toBe(SUM_OF_C199);
  await expect(readTable(`${origin}/t.csv?down`)).rejects.toThrow(/answered 503/);
});

test('few ranges are in flight at once', async () => {
  const values = Float64Array.from({ length: 40 * 10_000 }, (_, at) => at);
  const header = Buffer.from(dump(new Float64Array(0), [10_000, 40]))
    .toString('latin1')
    .replace('False', 'True ');
  files.set('/f.npy', Buffer.concat([Buffer.from(header, 'latin1'), Buffer.from(values.buffer)]));
  const columns = Array.from({ length: 20 }, (_, j) => `x${2 * j}`);
  expect((await readTable(`${origin}/f.npy`, { columns })).x2[9999]).toBe(29_999);
  expect(traffic.mostOpen).toBeLessThanOrEqual(6);
  expect(ranges.length).toBeGreaterThan(20);
});

test('a file that is replaced between two ranges gives no mixture', async () => {
  expect(REPLACEMENT.length).toBe(WIDE.length);
  for (const validator of ['etag', 'last-modified']) {
    traffic.requests = 0;
    await expect(readTable(`${origin}/wide.parquet?replaced&by=${validator}`)).rejects.toThrow(/changed while/);
  }
  traffic.requests = 0;
  expect(sum((await readTable(`${origin}/wide.parquet?replaced&by=`)).c199)).toBe(SUM_OF_C199);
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

let readers: Promise<Rolldown.OutputChunk> | undefined;
const bundledReaders = () => (readers ??= bundled('src/io/index.ts'));

test('the core entry imports none of the file libraries', async () => {
  const FILE_CODE =
    /\/src\/(io|cli)\/|node_modules\/(papaparse|hyparquet|@uwdata|npyjs|lz4js|commander|date-fns|fflate)/;
  const fileCode = ({ moduleIds }: Rolldown.OutputChunk) => moduleIds.filter((id) => FILE_CODE.test(id));
  expect(fileCode(await bundled('src/index.ts'))).toEqual([]);
  expect(fileCode(await bundledReaders()).join()).toMatch(/papaparse/);
});

test('Chromium reads the Files that a user picks, and URLs', async () => {
  files.set('/io.js', Buffer.from((await bundledReaders()).code));
  const browser = await chromium.launch(chromiumLaunchOptions());
  try {
    const page = await browser.newPage();
    await page.goto(origin);
    const csv = files.get('/t.csv') as Buffer;
    files.set('/members.csv.gz', Buffer.concat([gzipSync(csv.subarray(0, 11)), gzipSync(csv.subarray(11))]));
    const picked = ['zstd-v2.parquet', 'brotli.parquet', 'zstd.arrows', 'fortran.npy'];
    await page.setInputFiles(
      'input',
      picked.map((name) => resolve('test/io/files', name)),
    );
    // As text, since the test runner would rewrite an import() in a function.
    const sums = await page.evaluate(`(async () => {
      const { readTable } = await import('/io.js');
      const zipped = (await fetch('t.csv')).body.pipeThrough(new CompressionStream('gzip'));
      const sources = [...document.querySelector('input').files, 't.csv', '/t.parquet', new URL('t.arrow', location), zipped, 'members.csv.gz'];
      const tables = await Promise.all(sources.map((source) => readTable(source)));
      return tables.map((table) => (table.whole ?? table.x1).reduce((total, value) => total + value));
    })()`);
    expect(sums).toEqual([195, 195, 195, 22, 195, 195, 195, 195, 195]);
    // From another origin, a page cannot see that the length is that of the compressed response.
    const elsewhere = `${origin.replace('127.0.0.1', 'localhost')}/flights.parquet?zipped`;
    const rows = `import('/io.js').then((io) => io.readTable('${elsewhere}', { columns: ['date'] })).then((t) => t.date.length)`;
    expect(await page.evaluate(rows)).toBe(3e6);
  } finally {
    await browser.close();
  }
});
