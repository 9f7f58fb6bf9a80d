/** Entry of the one-file bundle for a GPU host, which needs only Node and Dawn. It forks itself for each contender. */
import { fileURLToPath } from 'node:url';
import { HOST_FLAG, nodeRuntime } from './harness/node-runtime.ts';
import { scratchFolder } from './harness/scratch.ts';
import { installDawn } from './host/dawn.ts';
import { readOptions } from './options.ts';
import { printPreamble, SUITES } from './suites/index.ts';
import type { Suite } from './suites/suite.ts';

const contract: Suite = async () => {
  const gpu = await installDawn();
  const { runContract } = await import('../test/contract/run.ts');
  console.log('\n## Contract suite\n');
  const { failed } = await runContract(gpu);
  if (failed > 0) process.exitCode = 1;
};

const kernels: Suite = async () => (await import('./gpu/kernels.ts')).reportKernels(await installDawn());

async function main(): Promise<void> {
  const suites: Record<string, Suite> = { ...SUITES, contract, kernels };
  const options = readOptions({
    runtimes: ['node'],
    suites: Object.keys(suites),
    defaultSuites: ['contract', 'webgpu'],
  });
  const folder = scratchFolder();
  const runtime = nodeRuntime(fileURLToPath(import.meta.url), folder);
  printPreamble();
  for (const suite of options.suites) await suites[suite]({ runtime, folder, options });
  // Dawn can keep the event loop alive.
  process.exit();
}

await (process.argv.includes(HOST_FLAG) ? import('./host/node.ts') : main());
