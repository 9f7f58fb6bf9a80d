import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';
import { assemblyScriptPlugin } from '../../scripts/assemblyscript-plugin.ts';
import { wgslPlugin } from '../../scripts/wgsl-plugin.ts';

const fromBench = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Compiles the library from its source, together with `entry` (a path under bench/) and the peers, into one file. */
export async function bundle(entry: string, target: 'node' | 'browser', output: string): Promise<void> {
  const input = fromBench(entry);
  await build({
    configFile: false,
    logLevel: 'error',
    plugins: [wgslPlugin(), assemblyScriptPlugin()],
    resolve: { alias: { gramian: fromBench('../src/index.ts') } },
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
