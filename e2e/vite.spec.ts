import { expect } from '@playwright/test';
import { build, createServer, type InlineConfig, preview } from 'vite';
import { expectedReport } from './expected.ts';
import { test } from './install.ts';

/** The app has no Vite configuration, since its author should need none. */
const servers = {
  'development server': async (config: InlineConfig) => (await createServer(config)).listen(),
  'production build': async (config: InlineConfig) => {
    await build(config);
    return preview(config);
  },
};

for (const [name, serve] of Object.entries(servers)) {
  test(`Vite's ${name} fits on both backends, in the page and in a worker`, async ({ app, page }) => {
    const problems: string[] = [];
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('console', (message) => {
      // Chromium logs uncaptured WebGPU errors as warnings.
      if (['warning', 'error'].includes(message.type())) problems.push(message.text());
    });

    const server = await serve({ root: app, configFile: false, logLevel: 'warn' });
    try {
      for (const thread of ['main', 'worker']) {
        for (const backend of ['cpu', 'webgpu']) {
          await test.step(`${backend} on the ${thread} thread`, async () => {
            await page.goto(`${server.resolvedUrls?.local[0]}?backend=${backend}&thread=${thread}`);
            const output = page.locator('output');
            await expect(output).not.toBeEmpty();
            expect(JSON.parse(await output.innerText())).toEqual(expectedReport(backend));
          });
        }
      }
    } finally {
      await page.close();
      await server.close();
    }
    expect(problems).toEqual([]);
  });
}
