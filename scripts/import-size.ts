import { gzipSync } from 'node:zlib';
import { build, minifySync, type Plugin, type Rolldown } from 'vite';

const ENTRY = '\0app';

const gzipped = (code: string) => gzipSync(code, { level: 9 }).length;

/** The bytes, minified and gzipped, of a Vite app that only imports these names, and of each module taken alone. */
export async function measureImport(names: string, from: string, root?: string) {
  const app: Plugin = {
    name: 'app',
    resolveId: (id) => (id === ENTRY ? id : null),
    load: (id) => (id === ENTRY ? `import { ${names} } from ${JSON.stringify(from)}; self.used = [${names}];` : null),
  };
  const { output } = (await build({
    root,
    configFile: false,
    logLevel: 'warn',
    plugins: [app],
    build: { write: false, rolldownOptions: { input: ENTRY } },
  })) as Rolldown.RolldownOutput;
  const chunks = output.filter((file) => file.type === 'chunk');
  const modules = chunks
    .flatMap((chunk) => Object.entries(chunk.modules))
    .map(([id, { code }]) => ({ id, bytes: gzipped(minifySync('module.js', code ?? '').code) }))
    .sort((a, b) => b.bytes - a.bytes);
  return { bytes: chunks.reduce((sum, { code }) => sum + gzipped(code), 0), chunks: chunks.length, modules };
}
