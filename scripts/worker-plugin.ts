import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { minifySync, type Plugin } from 'vite';

const MODULE_ID = 'virtual:worker-source';
const RESOLVED_ID = '\0worker-source';
const root = fileURLToPath(new URL('..', import.meta.url));

/** Serves the workers' program as a string, so that users' bundlers have no second entry point to find. */
export function workerPlugin(): Plugin {
  return {
    name: 'gramian:worker',
    resolveId: (id) => (id === MODULE_ID ? RESOLVED_ID : undefined),
    async load(id) {
      if (id !== RESOLVED_ID) return;
      const { outputFiles, metafile } = await build({
        absWorkingDir: root,
        entryPoints: ['src/backend/cpu/threads/worker.ts'],
        bundle: true,
        target: 'es2022',
        write: false,
        metafile: true,
        plugins: [
          {
            // A worker is sent the compiled kernels.
            name: 'no-kernels',
            setup(bundler) {
              bundler.onResolve({ filter: /^virtual:/ }, ({ path }) => ({ path, namespace: 'absent' }));
              bundler.onLoad({ filter: /./, namespace: 'absent' }, () => ({ contents: 'export const binaries = []' }));
            },
          },
        ],
      });
      for (const input of Object.keys(metafile.inputs)) if (input.startsWith('src/')) this.addWatchFile(root + input);
      const { code } = minifySync('worker.js', outputFiles[0].text, { compress: { target: 'es2022' } });
      return `export default ${JSON.stringify(code)};`;
    },
  };
}
