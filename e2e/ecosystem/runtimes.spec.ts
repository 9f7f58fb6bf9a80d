import { expect } from '@playwright/test';
import { build, createServer, type InlineConfig } from 'vite';
import { condaTools } from '../../scripts/conda-tools.ts';
import { expectedReport } from '../expected.ts';
import { printedBy, test } from '../install.ts';

test('Deno fits on both backends, and the CPU needs no permission', ({ app }) => {
  const { deno, lavapipeEnv } = condaTools();
  for (const backend of ['cpu', 'webgpu']) {
    const env = { ...lavapipeEnv, DENO_NO_UPDATE_CHECK: '1' };
    expect(printedBy(app, deno, ['run', '--no-prompt', 'node.js', backend], env)).toEqual(expectedReport(backend));
  }
});

test('importing on a server adds no global, and starts no WebAssembly, worker or GPU', ({ app }) => {
  expect(printedBy(app, process.execPath, ['server.js'])).toEqual({ loaded: 'function', added: [], touched: [] });
});

test("Vite's server-side rendering fits, in development and when bundled", async ({ app }) => {
  const config: InlineConfig = { root: app, configFile: false, logLevel: 'warn' };
  const server = await createServer({ ...config, server: { middlewareMode: true, ws: false } });
  try {
    const { report } = await server.ssrLoadModule('/fit.js');
    expect(JSON.parse(await report('auto'))).toEqual(expectedReport('cpu'));
  } finally {
    await server.close();
  }
  await build({ ...config, ssr: { noExternal: true }, build: { ssr: 'node.js', outDir: 'sites/server' } });
  expect(printedBy(app, process.execPath, ['sites/server/node.js', 'auto'])).toEqual(expectedReport('cpu'));
});
