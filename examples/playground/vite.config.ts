import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { sourceConfig } from '../../scripts/bundle.ts';

export default defineConfig({
  ...sourceConfig(),
  root: fileURLToPath(new URL('.', import.meta.url)),
  // Relative links let the built files be served from any folder.
  base: './',
  cacheDir: '../../.cache/playground',
  // Vite would find the worker's dependencies only when it starts, and then reload the page.
  optimizeDeps: { entries: ['index.html', 'src/work/worker.ts'] },
  worker: { format: 'es', plugins: () => sourceConfig().plugins ?? [] },
  build: { target: 'es2022', assetsInlineLimit: 0, license: { fileName: 'LICENSES.md' } },
});
