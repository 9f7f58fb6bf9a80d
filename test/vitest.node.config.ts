import { defineProject } from 'vitest/config';
import { sourceConfig } from '../scripts/bundle.ts';
import { anyAdapterEnv } from '../scripts/vulkan.ts';

export default defineProject({
  ...sourceConfig(),
  test: {
    name: 'node',
    include: ['**/*.test.ts'],
    exclude: ['**/*.chromium.test.ts'],
    testTimeout: 180_000,
    env: anyAdapterEnv(),
  },
});
