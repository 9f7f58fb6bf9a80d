import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';
import { sourceConfig } from '../../scripts/bundle.ts';

const fromBench = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Compiles the library from its source, together with `entry` (a path under bench/) and the peers, into one file. */
export async function bundle(entry: string, target: 'node' | 'browser', output: string): Promise<void> {
  const input = fromBench(entry);
  await build({
    ...sourceConfig(),
    configFile: false,
    logLevel: 'error',
    ssr: { noExternal: true },
    build: {
      ssr: target === 'node',
      target: 'es2022',
      minify: false,
      modulePreload: false,
      reportCompressedSize: false,
      outDir: dirname(output),
      emptyOutDir: false,
      rolldownOptions: {
        input,
        external: ['webgpu'],
        // Emscripten's loader, inside tfjs, reads this CommonJS variable under Node.
        transform: { define: { __dirname: '"."' } },
        output: { entryFileNames: basename(output), codeSplitting: false },
      },
    },
  });
}
