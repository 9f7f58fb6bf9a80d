import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { expect } from '@playwright/test';
import esbuild from 'esbuild';
import { expectedLarge, expectedReport } from '../expected.ts';
import { checkout, test } from '../install.ts';

const workerd: string = createRequire(import.meta.url)('workerd').default;

/** Serves app/handler.js on loopback, bundled as Wrangler would. The Worker can reach no network. */
async function inWorkerd(app: string, settings: string, visit: (url: string) => Promise<void>): Promise<void> {
  await esbuild.build({
    absWorkingDir: app,
    entryPoints: ['handler.js'],
    outfile: 'bundled-handler.js',
    bundle: true,
    format: 'esm',
    conditions: ['workerd', 'worker', 'browser'],
    loader: { '.wasm': 'copy' },
    assetNames: '[name]',
  });
  const modules = `[(name = "handler", esModule = embed "bundled-handler.js"), (name = "xxhash.wasm", wasm = embed "xxhash.wasm")]`;
  const config = `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [(name = "main", worker = (modules = ${modules}, ${settings})), (name = "internet", network = (allow = []))],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
    );`;
  writeFileSync(join(app, 'workerd.capnp'), config);
  const server = spawn(workerd, ['serve', 'workerd.capnp', '--control-fd=3'], {
    cwd: app,
    stdio: ['ignore', 'inherit', 'inherit', 'pipe'],
  });
  try {
    const [listening] = await once(server.stdio[3] as Readable, 'data');
    await visit(`http://127.0.0.1:${JSON.parse(listening).port}/`);
  } finally {
    server.kill();
  }
}

/** A Zstd frame of one block, which is stored as it is. */
function inZstdFrame(bytes: Buffer): Buffer<ArrayBuffer> {
  const header = Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0, 0x58, 0, 0, 0);
  header.writeUIntLE(8 * bytes.length + 1, 6, 3);
  return Buffer.concat([header, bytes]);
}

const jsonAt = async (url: string, init?: RequestInit) => (await fetch(url, init)).json();

for (const settings of [
  'compatibilityDate = "2025-06-01"',
  // From August 2026, a Worker has a `process` too.
  'compatibilityDate = "2026-12-01"',
]) {
  test(`workerd fits, predicts and reads files in handlers that overlap, with ${settings}`, ({ app }) =>
    inWorkerd(app, settings, async (url) => {
      const body = readFileSync(join(checkout, 'test/io/files/snappy.parquet'));
      const answers = await Promise.all([
        ...[url, `${url}large`, url, `${url}large`].map((address) => jsonAt(address)),
        ...[body, gzipSync(body), inZstdFrame(body)].map((bytes) => jsonAt(url, { method: 'POST', body: bytes })),
      ]);
      const [report, slope] = [expectedReport('cpu'), [expect.closeTo(2, 6)]];
      expect(answers).toEqual([report, expectedLarge, report, expectedLarge, slope, slope, slope]);
    }));
}

test('an older compatibility date is named as the cause', ({ app }) =>
  inWorkerd(app, 'compatibilityDate = "2024-09-01"', async (url) => {
    expect(await jsonAt(url)).toEqual({ code: 'NO_WEBASSEMBLY', message: expect.stringContaining('2025-06-01') });
  }));
