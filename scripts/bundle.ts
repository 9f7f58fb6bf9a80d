import { basename, extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';
import { assemblyScriptPlugin } from './assemblyscript-plugin.ts';
import { wgslPlugin } from './wgsl-plugin.ts';

const root = fileURLToPath(new URL('..', import.meta.url));

/** Makes `import … from 'gramian'` mean the sources, as tsconfig.json does for the type checker. */
export const sourceAlias = { gramian: join(root, 'src/index.ts') };

/** Bundles a program with the library and everything else it imports, except Dawn. Returns the file's path. */
export async function bundle(entry: string): Promise<string> {
  const outDir = join(root, '.cache/bundles');
  const fileName = `${basename(entry, extname(entry))}.js`;
  await build({
    root,
    configFile: false,
    logLevel: 'warn',
    plugins: [wgslPlugin(), assemblyScriptPlugin()],
    resolve: { alias: sourceAlias },
    ssr: { noExternal: true, external: ['webgpu'] },
    build: {
      ssr: entry,
      target: 'es2022',
      outDir,
      emptyOutDir: false,
      rolldownOptions: { output: { entryFileNames: fileName, codeSplitting: false } },
    },
  });
  return join(outDir, fileName);
}
