import { defineConfig } from 'vitest/config';
import { assemblyScriptPlugin } from './scripts/assemblyscript-plugin.ts';
import { wgslPlugin } from './scripts/wgsl-plugin.ts';

export default defineConfig({
  plugins: [wgslPlugin(), assemblyScriptPlugin()],
  build: {
    target: 'es2022',
    minify: false,
    lib: { entry: 'src/index.ts', formats: ['es'] },
    rolldownOptions: {
      external: [/^@stdlib\//],
      // One file per module lets users' bundlers drop what they do not import.
      output: { preserveModules: true, preserveModulesRoot: 'src', entryFileNames: '[name].js' },
    },
  },
  test: { projects: ['test/vitest.*.config.ts'] },
});
