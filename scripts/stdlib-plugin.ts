import { build } from 'esbuild';
import type { Plugin } from 'vite';

const BUNDLE_ID = '\0stdlib';
const EXPORTS = {
  '@stdlib/math-base-special-betainc': 'betainc',
  '@stdlib/math-base-special-gammainc': 'gammainc',
  '@stdlib/math-base-special-gammaln': 'gammaln',
  '@stdlib/stats-base-dists-t-quantile': 'tQuantile',
};
const NOTICE = '/*! From @stdlib, © The Stdlib Authors, Apache-2.0. Its notices are in dist/browser/LICENSES.txt. */';

/**
 * Inlines the functions from @stdlib as one ES module. As dependencies they are over 200 CommonJS packages, which
 * double the time to import, and whose `debug` stops Deno unless it may read the environment.
 */
export function stdlibPlugin(): Plugin {
  return {
    name: 'gramian:stdlib',
    enforce: 'pre',
    applyToEnvironment: ({ name }) => name === 'client',
    resolveId: (id) => (id === BUNDLE_ID ? id : id in EXPORTS ? `\0${id}` : undefined),
    async load(id) {
      const name = EXPORTS[id.slice(1) as keyof typeof EXPORTS];
      if (name) return `export { ${name} as default } from ${JSON.stringify(BUNDLE_ID)};`;
      if (id !== BUNDLE_ID) return;
      const lines = Object.entries(EXPORTS).map(([from, as]) => `export { default as ${as} } from '${from}';`);
      const { outputFiles } = await build({
        stdin: { contents: lines.join('\n'), resolveDir: this.environment.config.root },
        bundle: true,
        format: 'esm',
        target: 'es2022',
        minify: true,
        legalComments: 'none',
        banner: { js: NOTICE },
        write: false,
        plugins: [
          {
            name: 'no-debug',
            setup(bundler) {
              bundler.onResolve({ filter: /^debug$/ }, ({ path }) => ({ path, namespace: 'absent' }));
              bundler.onLoad({ filter: /./, namespace: 'absent' }, () => ({
                contents: 'module.exports = () => () => {};',
              }));
            },
          },
        ],
      });
      return outputFiles[0].text;
    },
  };
}
