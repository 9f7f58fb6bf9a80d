import { existsSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { assemblyScriptPlugin } from './scripts/assemblyscript-plugin.ts';
import { wgslPlugin } from './scripts/wgsl-plugin.ts';

const { dependencies } = JSON.parse(readFileSync(new URL('package.json', import.meta.url), 'utf8'));

export default defineConfig({
  plugins: [wgslPlugin(), assemblyScriptPlugin()],
  build: {
    target: 'es2022',
    minify: false,
    lib: { entry: ['src/index.ts', 'src/io/index.ts', 'src/cli/main.ts'].filter(existsSync), formats: ['es'] },
    rolldownOptions: {
      external: [/^node:/, ...Object.keys(dependencies).map((name) => new RegExp(`^${name}(/|$)`))],
      // One file per module lets users' bundlers drop what they do not import.
      output: { preserveModules: true, preserveModulesRoot: 'src', entryFileNames: '[name].js' },
    },
  },
  test: { projects: ['test/vitest.*.config.ts'] },
});
