import { expect } from '@playwright/test';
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
