// Playwright drives only its own build of Firefox, so this one opens the pages itself and prints their consoles.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { findBrowser } from '../../scripts/browsers.ts';
import { condaTools } from '../../scripts/conda-tools.ts';
import { softwareAdapterEnv } from '../../scripts/vulkan.ts';
import { expectedLarge, expectedReport } from '../expected.ts';
import { test } from '../install.ts';
import { RUNS, serving } from '../page.ts';
import { withoutBundler } from './sites.ts';

const PREFERENCES = ['dom.webgpu.enabled', 'gfx.webgpu.ignore-blocklist', 'devtools.console.stdout.content'];
const runs = [
  ...RUNS.map(({ query, backend }) => ({ query, expected: expectedReport(backend) })),
  { query: '?large', expected: expectedLarge },
];

test('Firefox fits on both backends, in the page and in a worker, and a large job', async ({ app }) => {
  const executable = findBrowser('FIREFOX_PATH', ['firefox-esr', 'firefox']);
  if (!executable) throw new Error('Firefox was not found. Install it, or set FIREFOX_PATH.');
  const profile = mkdtempSync(join(app, 'profile-'));
  writeFileSync(join(profile, 'user.js'), PREFERENCES.map((name) => `user_pref("${name}", true);\n`).join(''));
  // A machine may have no Vulkan loader but Chromium's.
  const env = { ...process.env, ...softwareAdapterEnv(), ...condaTools().lavapipeEnv };

  await serving(withoutBundler(app), async (url) => {
    // The debugging port brings Firefox's settings for automation, which stop its updates and telemetry.
    const flags = ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port', '0'];
    const firefox = spawn(executable, [...flags, ...runs.map(({ query }) => url + query)], { env });
    const exited = once(firefox, 'close');
    let printed = '';
    for (const stream of [firefox.stdout, firefox.stderr])
      stream.on('data', (text) => {
        printed += text;
      });
    try {
      for (const { query, expected } of runs) {
        const start = `console.log: "${query} gave `;
        await expect.poll(() => printed.slice(0, printed.lastIndexOf('\n'))).toContain(start);
        const [quoted] = printed.split(start)[1].split('\n');
        expect(JSON.parse(JSON.parse(`"${quoted}`)), query).toEqual(expected);
      }
    } finally {
      firefox.kill();
      await exited;
    }
  });
});
