import { defineConfig } from '@playwright/test';
import { chromiumLaunchOptions } from '../scripts/chromium.ts';
import type { InstallOptions } from './install.ts';

export default defineConfig<object, InstallOptions>({
  testDir: '.',
  testIgnore: 'ecosystem/*',
  reporter: 'list',
  forbidOnly: true,
  timeout: 120_000,
  expect: { timeout: 60_000 },
  // Each worker installs the package, and two at once would both rebuild dist/.
  workers: 1,
  use: { launchOptions: chromiumLaunchOptions() },
  projects: [
    { name: 'npm pack', use: { source: 'tarball' } },
    // A git install differs only in who runs the build, so one test in each runtime shows that it works.
    { name: 'git URL', use: { source: 'git' }, grep: /Node fits on the CPU|production build/ },
  ],
});
