import type { ContenderName } from '../contenders/registry.ts';
import { stage } from '../harness/stage.ts';
import { isLinear, type Problem } from '../problems/problem.ts';
import { drawShapes } from '../problems/shapes.ts';
import { WORKLOADS, type Workload } from '../problems/workloads.ts';
import { printHeading } from '../report/markdown.ts';
import { printRaces, type Race, type Target } from '../report/results.ts';
import { type Context, labelOf, peers, raceSelected, type Suite, selected } from './suite.ts';

/** One thread, over the best hand-written JavaScript. */
const TARGETS: Record<string, Target | undefined> = {
  A: { ratio: 3.5 },
  B: { ratio: 1.7 },
  C: { ratio: 1 },
  D: { ratio: 2 },
  E: { ratio: 5 },
  F: { ratio: 1.5 },
};

/** Left to `--slow-peers`: they take seconds a call, and are slower than numpy-ts. */
const SLOW: Record<string, ContenderName[] | undefined> = {
  B: ['plain'],
  E: ['plain', 'tfjs-wasm', 'jax-wasm'],
  F: ['plain'],
};

function peerNames({ id }: Workload, problem: Problem, slowPeers: boolean): ContenderName[] {
  if (problem.task === 'predict') return ['plain'];
  const names: ContenderName[] = ['numpy-ts-f32', 'jax-wasm', 'tfjs-wasm', 'plain'];
  const basis = isLinear(problem) ? problem.basis?.kind : undefined;
  if (basis === 'polynomial') names.push('power-sums');
  // With a basis, f32 peers can be too wrong to set the bar.
  if (basis || slowPeers) names.push('numpy-ts-f64');
  if (slowPeers && isLinear(problem) && !problem.weights && basis !== 'gaussian') names.push('ml-regression');
  return names.filter((name) => slowPeers || !SLOW[id]?.includes(name));
}

async function raceOnCpu(context: Context, heading: string, workloads: Workload[]): Promise<void> {
  const { runtime, folder, options } = context;
  const races: Race[] = [];
  for (const workload of selected(workloads, options)) {
    const staged = stage(workload, folder);
    const results = await raceSelected(context, staged, [
      { name: 'gramian', settings: { backend: 'cpu' } },
      ...peers(...peerNames(workload, staged.problem, options.slowPeers)),
    ]);
    races.push({ label: labelOf(workload), results, target: TARGETS[workload.id] });
  }
  if (races.length === 0) return;
  printHeading(`${heading}, ${runtime.name}`);
  printRaces(races);
}

export const cpuSuite: Suite = (context) => raceOnCpu(context, 'CPU, one thread', WORKLOADS);

export const shapesSuite: Suite = (context) =>
  raceOnCpu(context, `CPU, shapes from seed ${context.options.seed}`, drawShapes(context.options.seed));
