// What `npm run bench:gpu` runs, in order.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { casesFor } from '../../test/contract/case.ts';
import { nodeRuntime } from '../harness/node-runtime.ts';
import { scikitLearnRuntime } from '../harness/python-runtime.ts';
import { scratchFolder } from '../harness/scratch.ts';
import { installDawn } from '../host/dawn.ts';
import scikitLearnHost from '../host/scikit_learn.py?raw';
import { printHeading } from '../report/markdown.ts';
import { printPreamble } from '../suites/index.ts';
import { webgpuSuite } from '../suites/webgpu.ts';
import { describeAdapter } from './adapter.ts';
import { printDevice } from './device.ts';
import { printHostShare } from './host-share.ts';
import { type GpuJob, JOBS } from './jobs.ts';
import { printJobs } from './race.ts';
import { printKernelRates } from './tiles.ts';
import { printTraffic } from './traffic.ts';

interface Setting {
  gpu: GPU;
  /** Sizes that only show that a part runs. */
  tiny: boolean;
  jobs: GpuJob[];
  /** The bundle. */
  script: string;
}

async function contract({ gpu, tiny }: Setting): Promise<void> {
  const [{ runContract }, { contractCases }] = await Promise.all([
    import('../../test/contract/run.ts'),
    import('../../test/contract/index.ts'),
  ]);
  printHeading('Contract suite', tiny ? 'Its first cases only.\n' : '');
  const cases = tiny ? casesFor('webgpu', contractCases).slice(0, 3) : contractCases;
  const log = (line: string) => (line.startsWith('ok') ? console.error(line) : console.log(line));
  const { passed, failed } = await runContract(gpu, { cases, backends: ['webgpu'], log });
  if (failed > 0 || passed === 0) process.exitCode = 1;
}

function timeJobs({ jobs, tiny }: Setting): Promise<void> {
  const folder = scratchFolder();
  const host = join(folder, 'scikit_learn.py');
  writeFileSync(host, scikitLearnHost);
  return printJobs(jobs, tiny, folder, scikitLearnRuntime(folder, host));
}

function peers({ tiny, script }: Setting): Promise<void> {
  const folder = scratchFolder();
  const options = { suites: [], slowPeers: false, asHardware: true, tiny, seed: 0, budgetMs: tiny ? 0 : 1000 };
  return webgpuSuite({ runtime: nodeRuntime(script, folder), folder, options });
}

async function adapter({ gpu, tiny }: Setting): Promise<void> {
  printPreamble();
  await printDevice(gpu, tiny);
}

/** `share` is its part of the time. */
export const PARTS: Record<string, { share: number; run(setting: Setting): Promise<void> }> = {
  adapter: { share: 3, run: adapter },
  contract: { share: 30, run: contract },
  jobs: { share: 25, run: timeJobs },
  kernels: { share: 8, run: ({ gpu, tiny }) => printKernelRates(gpu, tiny) },
  peers: { share: 22, run: peers },
  host: { share: 7, run: ({ gpu, jobs, tiny }) => printHostShare(gpu, jobs, tiny) },
  traffic: { share: 5, run: ({ gpu, tiny }) => printTraffic(gpu, tiny) },
};

export async function runPart(name: string, script: string, labels: RegExp, full: boolean): Promise<void> {
  const gpu = await installDawn();
  const jobs = JOBS.filter(({ label }) => labels.test(label));
  await PARTS[name].run({ gpu, script, jobs, tiny: !full && (await describeAdapter(gpu)).software });
}
