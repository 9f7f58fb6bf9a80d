/** `npm run bench:features`: times every public feature, and ranks them by distance from their floors. */
import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { anyAdapterEnv } from '../../scripts/vulkan.ts';
import { bundle } from '../harness/build.ts';
import { chromiumRuntime } from '../harness/chromium-runtime.ts';
import { nodeRuntime } from '../harness/node-runtime.ts';
import { ask, type Runtime, withConnection } from '../harness/runtime.ts';
import { scratchFolder } from '../harness/scratch.ts';
import type { Setup } from './cell.ts';
import type { FeatureHost } from './host.ts';
import { printSweep, type Result } from './report.ts';

const RUNTIMES: Record<string, (folder: string) => Promise<Runtime>> = {
  async node(folder) {
    await bundle('features/host.ts', 'node', join(folder, 'host.mjs'));
    return nodeRuntime(join(folder, 'host.mjs'), folder, anyAdapterEnv());
  },
  async chromium(folder) {
    await bundle('features/host.ts', 'browser', join(folder, 'page.js'));
    return chromiumRuntime('page.js', folder);
  },
};

const allOf = (flags: string, choices: string[]) => new Option(flags).choices(choices).default(choices);
const flags = new Command('npm run bench:features --')
  .option('--filter <pattern>', 'only the features whose names match', '')
  .addOption(allOf('--runtime <names...>', Object.keys(RUNTIMES)))
  .addOption(allOf('--size <names...>', ['large', 'small']))
  .option('--webgpu', "also time backend: 'webgpu'")
  .option('--seed <integer>', 'the seed of the shapes and the data', Number, randomInt(1e6))
  .option('--ms <number>', "the time for one cell's warm calls", Number, 1000)
  .parse()
  .opts<{ filter: string; runtime: string[]; size: string[]; webgpu?: true; seed: number; ms: number }>();

const setups: Record<string, Setup> = {
  Auto: { options: {} },
  'One thread': { options: { backend: 'cpu', threads: 1 } },
  'All threads': { options: { backend: 'cpu' }, forceWorkers: true },
  ...(flags.webgpu && { WebGPU: { options: { backend: 'webgpu' } } }),
};

/** Each question gets a new process or browser, so that every first call is a cold one. */
function askAfresh<Method extends keyof FeatureHost>(
  runtime: Runtime,
  method: Method,
  ...args: Parameters<FeatureHost[Method]>
): Promise<Awaited<ReturnType<FeatureHost[Method]>>> {
  return withConnection(runtime, (connection) => Reflect.apply(ask, undefined, [connection, method, ...args]));
}

const folder = scratchFolder();
for (const runtimeName of flags.runtime) {
  const runtime = await RUNTIMES[runtimeName](folder);
  const ceilings = await askAfresh(runtime, 'ceilings');
  const results: Result[] = [];
  for (const [index, name] of (await askAfresh(runtime, 'names')).entries()) {
    for (const size of new RegExp(flags.filter).test(name) ? flags.size : []) {
      if (process.stderr.isTTY) console.error(`${runtime.name}: ${name}, ${size}`);
      const cell = { index, large: size === 'large', seed: flags.seed };
      try {
        const timing = await askAfresh(runtime, 'time', cell, Object.values(setups), flags.ms);
        const firstOnCpuMs = await askAfresh(runtime, 'first', cell, { backend: 'cpu' });
        results.push({ name, ...cell, ...timing, firstOnCpuMs });
      } catch (error) {
        console.error(`${name}, ${size}, failed with seed ${flags.seed}: ${(error as Error).message}`);
        process.exitCode = 1;
      }
    }
  }
  printSweep(`${runtime.name}, seed ${flags.seed}`, Object.keys(setups), ceilings, results);
  await runtime.close?.();
}
