import { build, createServer, type InlineConfig, preview } from 'vite';
import { test } from './install.ts';
import { expectAppWorks } from './page.ts';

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
    const server = await serve({ root: app, configFile: false, logLevel: 'warn' });
    try {
      await expectAppWorks(page, String(server.resolvedUrls?.local[0]));
    } finally {
      await page.close();
      await server.close();
    }
  });
}
