import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright';
import { preview } from 'vite';
import { chromiumLaunchOptions } from '../../scripts/chromium.ts';
import type { Runtime } from './runtime.ts';

/**
 * Serves `folder`, where `script` is a bundle of host/page.ts.
 * The page is not cross-origin isolated, so every library runs on one thread.
 */
export async function chromiumRuntime(script: string, folder: string): Promise<Runtime> {
  writeFileSync(join(folder, 'index.html'), `<!doctype html><script type="module" src="${script}"></script>`);
  const server = await preview({
    configFile: false,
    logLevel: 'error',
    build: { outDir: folder },
    preview: { port: 0 },
  });
  const [url] = server.resolvedUrls?.local ?? [];
  const { executablePath, args } = chromiumLaunchOptions();
  const launch = () => chromium.launch({ executablePath, args: [...args, '--js-flags=--expose-gc'] });

  const probe = await launch();
  const name = `Chromium ${probe.version()}`;
  await probe.close();

  return {
    name,
    async connect() {
      const browser = await launch();
      const page = await browser.newPage();
      page.on('pageerror', (error) => console.error(error));
      await page.goto(url);
      return {
        send: (request) => page.evaluate((message) => askHost(message), request),
        async processIds() {
          const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
          return processInfo.filter(({ type }) => type === 'renderer' || type === 'GPU').map(({ id }) => id);
        },
        close: () => browser.close(),
      };
    },
    close: () => server.close(),
  };
}
