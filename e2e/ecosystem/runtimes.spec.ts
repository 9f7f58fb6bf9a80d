import { expect } from '@playwright/test';
import { build, createServer, type InlineConfig } from 'vite';
import { condaTools } from '../../scripts/conda-tools.ts';
import { expectedLarge, expectedReport } from '../expected.ts';
import { printedBy, test } from '../install.ts';

test('Deno fits on both backends and a large job, with no permissions, and then exits', ({ app }) => {
  const { deno, lavapipeEnv } = condaTools();
  const run = (job: string) =>
    printedBy(app, deno, ['run', '--no-prompt', 'node.js', job], { ...lavapipeEnv, DENO_NO_UPDATE_CHECK: '1' });
  for (const backend of ['cpu', 'webgpu']) expect(run(backend)).toEqual(expectedReport(backend));
  expect(run('large')).toEqual(expectedLarge);
});

test('Node exits after a large job', ({ app }) => {
  expect(printedBy(app, process.execPath, ['node.js', 'large'])).toEqual(expectedLarge);
});

test('importing on a server adds no global, and starts no WebAssembly, worker or GPU', ({ app }) => {
  expect(printedBy(app, process.execPath, ['server.js'])).toEqual({ loaded: 'function', added: [], touched: [] });
});

test("Vite's server-side rendering fits, in development and when bundled", async ({ app }) => {
  const config: InlineConfig = { root: app, configFile: false, logLevel: 'warn' };
  const server = await createServer({
    ...config,
    optimizeDeps: { noDiscovery: true },
    server: { middlewareMode: true, ws: false },
  });
  try {
    const { report } = await server.ssrLoadModule('/fit.js');
    expect(JSON.parse(await report('auto'))).toEqual(expectedReport('cpu'));
  } finally {
    await server.close();
  }
  await build({ ...config, ssr: { noExternal: true }, build: { ssr: 'node.js', outDir: 'sites/server' } });
  expect(printedBy(app, process.execPath, ['sites/server/node.js', 'auto'])).toEqual(expectedReport('cpu'));
});
