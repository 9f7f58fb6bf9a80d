// Writes one declaration file an entry point, with only what it exports. The compiler's own files would also show
// internal functions, whose WebGPU types users do not have.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';

const compiler = createRequire(import.meta.url).resolve('typescript/bin/tsc');
execFileSync(process.execPath, [compiler, '-p', 'tsconfig.build.json'], { stdio: 'inherit' });

for (const entry of ['index', 'io/index']) {
  const values = await import(pathToFileURL(`dist/${entry}.js`).href);
  // The plugin exports a class as a value even where the source exports only its type.
  const markTypes = (list: string) => list.replace(/\w+(?=,| })/g, (name) => (name in values ? name : `type ${name}`));
  const bundle = await rollup({ input: `.cache/declarations/${entry}.d.ts`, plugins: [dts()] });
  await bundle.write({
    file: `dist/${entry}.d.ts`,
    plugins: [{ name: 'type-exports', renderChunk: (code) => code.replace(/^export \{.*/m, markTypes) }],
  });
}
