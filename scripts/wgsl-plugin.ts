import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Plugin } from 'vite';
import type * as Reflection from 'wgsl_reflect';
// @ts-expect-error The package's main file is CommonJS under an ES module's name, and this one has no typings.
import * as reflection from 'wgsl_reflect/wgsl_reflect.module.js';

const { WgslReflect } = reflection as typeof Reflection;

/** Replaces each `#include "file"` line with that file's text, the first time that it comes. */
function readWithIncludes(path: string, watch: (path: string) => void, seen = new Set<string>()): string {
  if (seen.has(path)) return '';
  seen.add(path);
  watch(path);
  return readFileSync(path, 'utf8').replace(/^#include "(.+)"$/gm, (_, name: string) =>
    readWithIncludes(resolve(dirname(path), name), watch, seen),
  );
}

/** The reflector's parser misreads some shifts in function bodies, and layouts depend only on these. */
function resourceDeclarations(code: string): string {
  return code.match(/^struct Parameters \{[^}]*\}|^@group.*;$/gm)?.join('\n') ?? '';
}

function minify(code: string): string {
  return code
    .replace(/\/\/.*/g, '')
    .replace(/\s+/g, ' ')
    .replace(/ ?([{}()[\],;:]) ?/g, '$1')
    .replace(/(?<=[\w)\]]) ([-+*/%&|^=!]{1,2}) (?=[\w(])/g, '$1');
}

/** Imports a .wgsl file as a `Shader`: its code, with the layouts that reflection finds in it. */
export function wgslPlugin(): Plugin {
  return {
    name: 'gramian:wgsl',
    load(id) {
      if (!id.endsWith('.wgsl')) return;
      const code = readWithIncludes(id, (path) => this.addWatchFile(path));
      const { uniforms, storage } = new WgslReflect(resourceDeclarations(code));
      const [parameters] = uniforms;
      const shader = {
        name: basename(id, '.wgsl'),
        code: minify(code),
        storage: Object.fromEntries(storage.map(({ name, binding }) => [name, binding])),
        parameters: {
          binding: parameters.binding,
          size: parameters.size,
          fields: parameters.members?.map(({ name, offset }) => ({ name, offset })),
        },
      };
      return `export default ${JSON.stringify(shader)};`;
    },
  };
}
