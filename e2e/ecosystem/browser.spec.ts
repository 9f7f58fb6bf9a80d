import { expect } from '@playwright/test';
import { expectedLarge } from '../expected.ts';
import { test } from '../install.ts';
import { expectAppWorks, RUNS, reportOf, serving } from '../page.ts';
import { withEsbuild, withoutBundler, withWebpack } from './sites.ts';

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
  const visit = async (url: string) => {
    for (const { query } of RUNS) {
      expect(await reportOf(page, url + query), query).toEqual({
        code: 'NO_WEBASSEMBLY',
        message: expect.stringMatching(/'wasm-unsafe-eval' in script-src/),
      });
    }
  };
  await serving(withoutBundler(app), visit, policy("'self'"));
});
