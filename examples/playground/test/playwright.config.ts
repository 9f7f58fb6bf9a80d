import { defineConfig } from '@playwright/test';
import { chromiumLaunchOptions } from '../../../scripts/chromium.ts';
import type { Options } from './playground.ts';

const launchOptions = chromiumLaunchOptions();
// Chromium then has navigator.gpu but no adapter, as on a machine whose GPU is blocked.
const args = [...launchOptions.args.filter((flag) => !flag.includes('webgpu')), '--disable-gpu'];

export default defineConfig<Options>({
  globalSetup: './serve.ts',
  outputDir: '../../../test-results/playground',
  reporter: 'list',
  forbidOnly: true,
  timeout: 120_000,
  expect: { timeout: 60_000 },
  workers: 2,
  projects: [
    { name: 'WebGPU', use: { launchOptions, backend: 'webgpu' }, grep: /@both|@gpu/ },
    {
      name: 'no WebGPU',
      use: { launchOptions: { ...launchOptions, args }, backend: 'auto' },
      grepInvert: /@gpu|@firefox/,
    },
    { name: 'Firefox', grep: /@firefox/ },
  ],
});
