import { fileURLToPath } from 'node:url';
import { expect, test } from '@playwright/test';
import { createServer } from 'vite';

test('the development server runs the worker and serves the samples', async ({ page }) => {
  const server = await createServer({
    configFile: fileURLToPath(new URL('../vite.config.ts', import.meta.url)),
    logLevel: 'error',
    server: { host: '127.0.0.1', port: 0 },
  });
  try {
    await server.listen();
    await page.goto(`${server.resolvedUrls?.local[0]}#file?sample=weather`);
    await expect(page.locator('dt:text-is("Rows fitted") + dd')).toHaveText('1,461');
  } finally {
    await server.close();
  }
});
