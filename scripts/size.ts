// `npm run size -- [names …] [--modules]`: what each import from dist/ adds to a Vite app, minified and gzipped.
import { relative, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { measureImport } from './import-size.ts';

const USUAL_IMPORTS = ['fitLinear', 'fitLinear, polynomial', 'fitPca', 'fitLinear, summarize', 'load'];

const { values, positionals } = parseArgs({ allowPositionals: true, options: { modules: { type: 'boolean' } } });
const row = (name: string, bytes: number) => console.log(`| ${name} | ${(bytes / 1000).toFixed(1)} |`);

console.log('| Import | kB |\n| --- | --- |');
for (const names of positionals.length ? positionals : USUAL_IMPORTS) {
  const { bytes, modules } = await measureImport(names, resolve('dist/index.js'));
  row(`\`${names}\``, bytes);
  if (values.modules) for (const { id, bytes } of modules) row(relative('dist', id), bytes);
}
