import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'vite';
import { toText } from '../src/simd/text.ts';

const PREFIX = 'virtual:simd-kernels/';
const RESOLVED_PREFIX = '\0simd-kernels-';
const FLAGS = ['-O3', '--runtime', 'stub', '--noAssert', '--enable', 'simd', '--use', 'abort='];
const sources = fileURLToPath(new URL('../src/simd/assembly', import.meta.url));
const cache = fileURLToPath(new URL('../.cache/wasm', import.meta.url));

function compile(entry: string, files: string[]): Buffer {
  // The other modules keep their data in the first page, so the core's memory must have it from the start.
  const memory = entry === 'index' ? ['--initialMemory', '1'] : ['--importMemory', '--noExportMemory'];
  const args = [`${entry}.ts`, ...FLAGS, ...memory];
  const hash = createHash('sha256').update(args.join());
  for (const file of files) hash.update(readFileSync(file));
  const binary = join(cache, `${hash.digest('hex').slice(0, 16)}.wasm`);
  if (!existsSync(binary)) {
    mkdirSync(cache, { recursive: true });
    const compiler = createRequire(import.meta.url).resolve('assemblyscript/bin/asc.js');
    // Renamed into place so that a concurrent build never reads half a file.
    const draft = `${binary}.${process.pid}.wasm`;
    execFileSync(process.execPath, [compiler, ...args, '-o', draft], { cwd: sources, stdio: 'inherit' });
    renameSync(draft, binary);
  }
  return readFileSync(binary);
}

/** Serves `virtual:simd-kernels/<entry>`: that file of src/simd/assembly, compiled, as text. */
export function assemblyScriptPlugin(): Plugin {
  return {
    name: 'gramian:assemblyscript',
    resolveId: (id) => (id.startsWith(PREFIX) ? id.replace(PREFIX, RESOLVED_PREFIX) : undefined),
    load(id) {
      if (!id.startsWith(RESOLVED_PREFIX)) return;
      const files = readdirSync(sources).map((name) => join(sources, name));
      for (const file of files) this.addWatchFile(file);
      return `export const binary = ${JSON.stringify(toText(compile(id.slice(RESOLVED_PREFIX.length), files)))};`;
    },
  };
}
