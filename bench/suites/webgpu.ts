import type { Settings } from '../contenders/contender.ts';
import type { ContenderName } from '../contenders/registry.ts';
import type { Profile } from '../gpu/profile.ts';
import { type Entry, isMeasured } from '../harness/race.ts';
import { ask, withConnection } from '../harness/runtime.ts';
import { stage } from '../harness/stage.ts';
import { isLinear } from '../problems/problem.ts';
import { WORKLOADS } from '../problems/workloads.ts';
import { printCeilings, printProfiles } from '../report/gpu.ts';
import { printHeading } from '../report/markdown.ts';
import { printRaces, type Race, type Target } from '../report/results.ts';
import { labelOf, peers, raceSelected, type Suite, selected } from './suite.ts';

interface Plan {
  ids: string[];
  settings: Settings;
  target?: Target;
  /** gramian's CPU backend beside the GPU shows where 'auto' should switch. */
  extra: Entry[];
  /** Workloads on which tfjs and `lstsq` take most of a minute or more, and wait for `--slow-peers`. */
  slowOn: string[];
}

const SOFTWARE: Plan = {
  ids: ['A', 'B'],
  settings: { backend: 'webgpu', tolerance: 1e-4 },
  extra: [],
  slowOn: ['B'],
};

const HARDWARE: Plan = {
  ids: ['A', 'B', 'E', 'F'],
  settings: { backend: 'webgpu' },
  target: { ratio: 3, matchDigits: true },
  extra: [{ name: 'gramian', settings: { backend: 'cpu' } }],
  slowOn: [],
};

export const webgpuSuite: Suite = async (context) => {
  const { runtime, folder, options } = context;
  const adapter = await withConnection(runtime, (host) => ask(host, 'adapter'));
  const plan = adapter.software && !options.asHardware ? SOFTWARE : HARDWARE;
  const races: Race[] = [];
  const profiles = new Map<string, Profile>();

  for (const workload of selected(WORKLOADS, options).filter(({ id }) => plan.ids.includes(id))) {
    const staged = stage(workload, folder, options.tiny);
    const others: ContenderName[] = isLinear(staged.problem) ? ['tfjs-webgpu', 'jax-webgpu-lstsq'] : ['tfjs-webgpu'];
    const results = await raceSelected(context, staged, [
      { name: 'gramian', settings: plan.settings },
      ...plan.extra,
      ...peers('jax-webgpu'),
      ...(options.slowPeers || !plan.slowOn.includes(workload.id) ? peers(...others) : []),
    ]);
    races.push({ label: labelOf(workload), results, target: plan.target });
    if (plan === HARDWARE && results[0]?.name === 'gramian' && isMeasured(results[0])) {
      const profile = await withConnection(runtime, (host) => ask(host, 'profile', plan.settings, staged.packed));
      profiles.set(labelOf(workload), profile);
    }
  }
  if (races.length === 0) return;

  const caveat = adapter.software ? ' It is a software adapter, whose times say nothing of a real GPU.' : '';
  printHeading(`WebGPU, ${runtime.name}`, `Adapter: ${adapter.name}.${caveat}`);
  printRaces(races);
  if (plan === HARDWARE) {
    const ceilings = await withConnection(runtime, (host) => ask(host, 'ceilings'));
    printCeilings(ceilings);
    printProfiles(profiles, ceilings);
  }
};
