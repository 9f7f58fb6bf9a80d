/** `npm run bench`. Pass `-- --help` for the flags. */
import { join } from 'node:path';
import { anyAdapterEnv } from '../scripts/vulkan.ts';
import { bundle } from './harness/build.ts';
import { chromiumRuntime } from './harness/chromium-runtime.ts';
import { nodeRuntime } from './harness/node-runtime.ts';
import type { Runtime } from './harness/runtime.ts';
import { scratchFolder } from './harness/scratch.ts';
import { readOptions } from './options.ts';
import { printPreamble, SUITES } from './suites/index.ts';

const RUNTIMES: Record<string, (folder: string) => Promise<Runtime>> = {
  async node(folder) {
    const script = join(folder, 'host.mjs');
    await bundle('host/node.ts', 'node', script);
    return nodeRuntime(script, folder, anyAdapterEnv());
  },
  async chromium(folder) {
    await bundle('host/page.ts', 'browser', join(folder, 'page.js'));
    return chromiumRuntime('page.js', folder);
  },
};

const options = readOptions({
  runtimes: Object.keys(RUNTIMES),
  suites: Object.keys(SUITES),
  defaultSuites: ['cpu', 'shapes', 'webgpu'],
});
const folder = scratchFolder();

printPreamble();
for (const name of options.runtimes ?? Object.keys(RUNTIMES)) {
  // Every suite in both runtimes would double a run that is meant to take a few minutes.
  const suites = options.suites.filter((suite) => options.runtimes || name === 'node' || suite === 'cpu');
  if (suites.length === 0) continue;
  const runtime = await RUNTIMES[name](folder);
  for (const suite of suites) await SUITES[suite]({ runtime, folder, options });
  await runtime.close?.();
}
