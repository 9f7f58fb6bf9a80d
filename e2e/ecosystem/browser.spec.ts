import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { sampleOf } from '../../test/support/manual.ts';
import { expectedLarge } from '../expected.ts';
import { checkout, test } from '../install.ts';
import { expectAppWorks, RUNS, reportOf, serving } from '../page.ts';
import { besideBrowserBuild, withEsbuild, withoutBundler, withWebpack } from './sites.ts';

const policy = (scripts: string) => ({
  'Content-Security-Policy': `default-src 'none'; img-src data:; script-src ${scripts}`,
});

for (const [name, makeSite] of Object.entries({
  webpack: withWebpack,
  esbuild: withEsbuild,
  'a plain script module': withoutBundler,
})) {
  test(`${name} fits on both backends, in the page and in a worker, under a strict policy`, async ({ app, page }) => {
    await serving(await makeSite(app), (url) => expectAppWorks(page, url), policy("'self' 'wasm-unsafe-eval'"));
  });
}

test("a page that has Node's process, as Electron's can, still uses the web's workers and URLs", async ({
  app,
  page,
}) => {
  await page.addInitScript(
    "globalThis.process = { type: 'renderer', versions: { node: '22.0.0', electron: '35.0.0' } }",
  );
  const site = withoutBundler(app);
  writeFileSync(join(site, 't.csv'), 'x\n7\n');
  await serving(site, async (url) => {
    await expectAppWorks(page, url);
    expect(await page.evaluate("import('/io.js').then(async (io) => (await io.readTable('t.csv')).x[0])")).toBe(7);
    const worker = page.waitForEvent('worker');
    expect(JSON.parse(await page.evaluate("import('/large.js').then((app) => app.reportLarge())"))).toEqual(
      expectedLarge,
    );
    expect((await worker).url()).toMatch(/^blob:/);
  });
});

test("the manual's page without a bundler logs the slope", async ({ app, page }) => {
  const visit = async (url: string) => {
    const logged = page.waitForEvent('console', (message) => message.type() === 'log');
    await page.goto(url);
    const [coefficients] = (await logged).args();
    expect(await coefficients.evaluate((values) => [...values])).toEqual([expect.closeTo(2, 9)]);
  };
  await serving(besideBrowserBuild(app, sampleOf('docs/environments.md', 'html')), visit);
});

for (const [added, startsWorkers] of [
  ['worker-src blob:', true],
  ["worker-src 'self'", false],
  ["worker-src blob:; require-trusted-types-for 'script'", false],
] as const) {
  test(`a large fit runs ${startsWorkers ? 'with' : 'without'} workers under ${added}`, async ({ app, page }) => {
    const visit = async (url: string) => {
      expect(await reportOf(page, `${url}?large`)).toEqual(expectedLarge);
      expect(page.workers().length > 0).toBe(startsWorkers);
    };
    await serving(await withEsbuild(app), visit, policy(`'self' 'wasm-unsafe-eval'; ${added}`));
  });
}

test('a policy that forbids WebAssembly gets an error that names the directive', async ({ app, page }) => {
  const refusal = { code: 'NO_WEBASSEMBLY', message: expect.stringMatching(/'wasm-unsafe-eval' in script-src/) };
  const visit = async (url: string) => {
    for (const { query } of RUNS) expect(await reportOf(page, url + query), query).toEqual(refusal);

    // Snappy is decoded in WebAssembly.
    const snappy = [...readFileSync(join(checkout, 'examples/playground/test/plane.parquet'))];
    const read = async ({ url, snappy }: { url: string; snappy: number[] }) => {
      const [{ GramianError }, { readTable }] = [await import(`${url}gramian.js`), await import(`${url}io.js`)];
      return readTable(Uint8Array.from(snappy)).catch((error: Error & { code: string }) =>
        error instanceof GramianError ? { code: error.code, message: error.message } : String(error),
      );
    };
    expect(await page.evaluate(read, { url, snappy })).toEqual(refusal);
  };
  await serving(withoutBundler(app), visit, policy("'self'"));
});
