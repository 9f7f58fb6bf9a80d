import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'vite';
import { toText } from '../src/simd/text.ts';

const MODULE_ID = 'virtual:simd-kernels';
const RESOLVED_ID = '\0simd-kernels';
const FLAGS = ['-O3', '--runtime', 'stub', '--noAssert', '--enable', 'simd', '--use', 'abort='];
const sources = fileURLToPath(new URL('../src/simd/assembly', import.meta.url));
const cache = fileURLToPath(new URL('../.cache/wasm', import.meta.url));

/** The second module's own data lies after the first's, and before any that a Workspace lays out. */
const MODULES = [['index.ts'], ['fused.ts', '--enable', 'relaxed-simd', '--importMemory', '--memoryBase', '3072']];

function compile(files: string[], module: string[]): Buffer {
  const args = [...module, ...FLAGS, '--initialMemory', '1'];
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

/** Serves `virtual:simd-kernels`: src/simd/assembly, compiled, as text. */
export function assemblyScriptPlugin(): Plugin {
  return {
    name: 'gramian:assemblyscript',
    resolveId: (id) => (id === MODULE_ID ? RESOLVED_ID : undefined),
    load(id) {
      if (id !== RESOLVED_ID) return;
      const files = readdirSync(sources).map((name) => join(sources, name));
      for (const file of files) this.addWatchFile(file);
      return `export const binaries = ${JSON.stringify(MODULES.map((module) => toText(compile(files, module))))};`;
    },
  };
}
