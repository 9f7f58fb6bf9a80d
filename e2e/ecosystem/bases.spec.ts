// A basis, Moments or a model that was cloned from elsewhere works in a bundle that never made one.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import esbuild from 'esbuild';
import { build } from 'vite';
import webpack, { type Configuration } from 'webpack';
import { printedBy, test } from '../install.ts';

/** Each turns entry.js into bundle/entry.js. */
const bundlers = {
  Vite: (root: string) =>
    build({
      root,
      configFile: false,
      logLevel: 'warn',
      build: {
        outDir: 'bundle',
        rolldownOptions: { input: join(root, 'entry.js'), output: { entryFileNames: 'entry.js' } },
      },
    }),
  webpack: (context: string) =>
    promisify<Configuration, unknown>(webpack)({
      mode: 'production',
      context,
      entry: './entry.js',
      output: { path: join(context, 'bundle'), filename: 'entry.js' },
    }),
  esbuild: (absWorkingDir: string) =>
    esbuild.build({ absWorkingDir, entryPoints: ['entry.js'], outdir: 'bundle', bundle: true, minify: true }),
};

/** What an expression gives for the clones in app/clones.js, in a bundle that imports only `names`. */
async function inBundle(app: string, bundler: keyof typeof bundlers, names: string, expression: string) {
  const use = `async ({ x, y, basis, moments, model }) => ${expression}`;
  writeFileSync(join(app, 'entry.js'), `import { ${names} } from 'gramian'; globalThis.use = ${use};`);
  await bundlers[bundler](app);
  const bundle = join(app, 'bundle/entry.js');
  return printedBy(app, process.execPath, ['clones.js', pathToFileURL(bundle).href]);
}

const closeTo = (...values: number[]) => values.map((value) => expect.closeTo(value, 9));

for (const bundler of ['Vite', 'webpack', 'esbuild'] as const) {
  test(`fitLinear alone in a bundle by ${bundler} takes a cloned basis`, async ({ app }) => {
    const fit = '(await fitLinear(x, y, { basis })).coefficients';
    expect(await inBundle(app, bundler, 'fitLinear', fit)).toEqual(closeTo(2, 3));
  });
}

for (const [name, expression, ...expected] of [
  ['solveLinear', 'solveLinear(moments).predict([5])', 86],
  ['mergeMoments', '[mergeMoments([moments, moments]).count]', 10],
  ['load', 'load(model).predict([5])', 86],
  ['save', '[JSON.parse(save(model)).value.basis.degree]', 2],
  ['summarize', 'summarize(model).terms.map((term) => term.estimate)', 1, 2, 3],
  ['residuals', 'residuals(model, x, y)', -1, 2, 0, -2, 1],
  ['predictIntervals', '(await predictIntervals(model, [5])).mean', 86],
] as const) {
  test(`${name} alone in a bundle takes a clone that has a basis`, async ({ app }) => {
    expect(await inBundle(app, 'esbuild', name, expression)).toEqual(closeTo(...expected));
  });
}
