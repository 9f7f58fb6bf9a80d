import { playwright } from '@vitest/browser-playwright';
import { defineProject } from 'vitest/config';
import { sourceConfig } from '../scripts/bundle.ts';
import { chromiumLaunchOptions } from '../scripts/chromium.ts';

export default defineProject({
  ...sourceConfig(),
  test: {
    name: 'chromium',
    include: ['**/*.chromium.test.ts'],
    testTimeout: 180_000,
    browser: {
      enabled: true,
      headless: true,
      screenshotFailures: false,
      provider: playwright({ launchOptions: chromiumLaunchOptions() }),
      instances: [{ browser: 'chromium' }],
    },
  },
});
