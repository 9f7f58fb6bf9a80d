import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Plugin } from 'vite';
import type * as Reflection from 'wgsl_reflect';
// @ts-expect-error The package's main file is CommonJS under an ES module's name, and this one has no typings.
import * as reflection from 'wgsl_reflect/wgsl_reflect.module.js';

const { WgslReflect } = reflection as typeof Reflection;

const INCLUDE = /^#include "(.+)"$/gm;
/** Imports one file's own code. */
const CODE = '?code';

const codeOf = (path: string) => readFileSync(path, 'utf8').replace(INCLUDE, '');

/** A file after all that it includes, each once. */
function withIncludes(path: string, files = new Set<string>()): Set<string> {
  for (const [, name] of readFileSync(path, 'utf8').matchAll(INCLUDE))
    withIncludes(resolve(dirname(path), name), files);
  return files.add(path);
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
      if (id.endsWith(`.wgsl${CODE}`)) {
        const path = id.slice(0, -CODE.length);
        this.addWatchFile(path);
        return `export default ${JSON.stringify(minify(codeOf(path)))};`;
      }
      if (!id.endsWith('.wgsl')) return;
      const files = [...withIncludes(id)];
      for (const file of files) this.addWatchFile(file);
      const { uniforms, storage } = new WgslReflect(resourceDeclarations(files.map(codeOf).join('\n')));
      const [{ binding, members }] = uniforms;
      const fields = members ?? [];
      if (
        binding !== 0 ||
        fields.some(({ offset, type }, index) => offset !== 4 * index || !/^[iu]32$/.test(type.name))
      )
        this.error(`${id} must have its Parameters at binding 0, with only 32-bit integers in them.`);
      const shader = {
        name: basename(id, '.wgsl'),
        storage: Object.fromEntries(storage.map(({ name, binding }) => [name, binding])),
        parameters: fields.map(({ name }) => name),
      };
      // A file that several shaders include is one module.
      const included = files.slice(0, -1);
      const imports = included.map((file, index) => `import code${index} from ${JSON.stringify(file + CODE)};`);
      const code = [...included.map((_, index) => `code${index}`), JSON.stringify(minify(codeOf(id)))].join(' + ');
      return `${imports.join('')} export default { ...${JSON.stringify(shader)}, code: ${code} };`;
    },
  };
}
