import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { assemblyScriptPlugin } from './scripts/assemblyscript-plugin.ts';
import { LICENSE_LIST, licensesPlugin } from './scripts/licenses-plugin.ts';
import { stdlibPlugin } from './scripts/stdlib-plugin.ts';
import { wgslPlugin } from './scripts/wgsl-plugin.ts';
import { workerPlugin } from './scripts/worker-plugin.ts';

const { dependencies } = JSON.parse(readFileSync(new URL('package.json', import.meta.url), 'utf8'));

export default defineConfig({
  plugins: [wgslPlugin(), assemblyScriptPlugin(), workerPlugin(), stdlibPlugin(), licensesPlugin()],
  build: { target: 'es2022' },
  builder: {},
  environments: {
    // One file a module, which lets users' bundlers drop what they do not import.
    client: {
      build: {
        minify: false,
        lib: { entry: ['src/index.ts', 'src/io/index.ts'], formats: ['es'] },
        rolldownOptions: {
          external: [/^node:/, ...Object.keys(dependencies).map((name) => new RegExp(`^${name}(/|$)`))],
          output: { preserveModules: true, preserveModulesRoot: 'src', entryFileNames: '[name].js' },
        },
      },
    },
    // For pages without a bundler, which cannot load the dependencies that are CommonJS.
    standalone: {
      consumer: 'client',
      build: {
        outDir: 'dist/browser',
        license: { fileName: LICENSE_LIST },
        lib: { entry: { gramian: 'src/index.ts', io: 'src/io/index.ts' }, formats: ['es'] },
        rolldownOptions: { preserveEntrySignatures: 'allow-extension', output: { minify: true, comments: false } },
      },
    },
    // As one file, the command line starts three times as fast, and in ASCII it is parsed sooner.
    cli: {
      consumer: 'server',
      resolve: { noExternal: true },
      build: {
        outDir: 'dist/cli',
        license: { fileName: LICENSE_LIST },
        rolldownOptions: { input: 'src/cli/main.ts', output: { minify: true, comments: false, charset: 'ascii' } },
      },
    },
  },
  test: { projects: ['test/vitest.*.config.ts'] },
});
