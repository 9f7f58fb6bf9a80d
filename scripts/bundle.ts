import { basename, extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type UserConfig } from 'vite';
import { assemblyScriptPlugin } from './assemblyscript-plugin.ts';
import { wgslPlugin } from './wgsl-plugin.ts';
import { workerPlugin } from './worker-plugin.ts';

const root = fileURLToPath(new URL('..', import.meta.url));

/** Vite settings under which `import … from 'gramian'` means the sources, as it does for the type checker. */
export function sourceConfig(): UserConfig {
  return {
    root,
    plugins: [wgslPlugin(), assemblyScriptPlugin(), workerPlugin()],
    resolve: { alias: { 'gramian/io': join(root, 'src/io/index.ts'), gramian: join(root, 'src/index.ts') } },
  };
}

/** Bundles a program with the library and everything else it imports, except Dawn. Returns the file's path. */
export async function bundle(entry: string): Promise<string> {
  const outDir = join(root, '.cache/bundles');
  const fileName = `${basename(entry, extname(entry))}.js`;
  await build({
    ...sourceConfig(),
    configFile: false,
    logLevel: 'warn',
    ssr: { noExternal: true, external: ['webgpu'] },
    build: {
      ssr: entry,
      target: 'es2022',
      outDir,
      emptyOutDir: false,
      rolldownOptions: { checks: { pluginTimings: false }, output: { entryFileNames: fileName, codeSplitting: false } },
    },
  });
  return join(outDir, fileName);
}
