import { realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { sourceConfig } from '../../scripts/bundle.ts';

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

export default defineConfig({
  ...sourceConfig(),
  root: pathOf('.'),
  // Relative links let the built files be served from any folder.
  base: './',
  cacheDir: '../../.cache/playground',
  // Vite would find the worker's dependencies only when it starts, and then reload the page.
  optimizeDeps: { entries: ['index.html', 'src/work/worker.ts'] },
  // The samples lie outside the project if node_modules is a link.
  server: { fs: { allow: [pathOf('../..'), realpathSync(pathOf('../../node_modules/vega-datasets/data'))] } },
  worker: { format: 'es', plugins: () => sourceConfig().plugins ?? [] },
  build: { target: 'es2022', assetsInlineLimit: 0, license: { fileName: 'LICENSES.md' } },
});
