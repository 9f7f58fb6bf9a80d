import type { ContenderName } from '../contenders/registry.ts';
import { scikitLearnRuntime } from '../harness/python-runtime.ts';
import { SCIKIT_LEARN } from '../harness/race.ts';
import { stage } from '../harness/stage.ts';
import { isLinear, type Problem } from '../problems/problem.ts';
import { drawShapes } from '../problems/shapes.ts';
import { WORKLOADS, type Workload } from '../problems/workloads.ts';
import { printHeading } from '../report/markdown.ts';
import { type Comparison, printRaces, type Race } from '../report/results.ts';
import { type Context, labelOf, peers, raceSelected, type Suite, selected } from './suite.ts';

const COMPARISONS: Comparison[] = [
  { heading: 'All cores, over JavaScript' },
  { heading: 'All cores, over scikit-learn', foreign: true },
];

/** Left to `--slow-peers`: they take seconds a call, and are slower than numpy-ts or set no target. */
const SLOW: Record<string, ContenderName[] | undefined> = {
  B: ['plain'],
  E: ['plain', 'tfjs-wasm', 'jax-wasm'],
  E8: ['plain', 'tfjs-wasm', 'jax-wasm', 'numpy-ts-f32'],
  F: ['plain'],
  G: ['plain', 'tfjs-wasm', 'jax-wasm'],
  H: ['plain', 'tfjs-wasm', 'jax-wasm'],
};

function peerNames({ id }: Workload, problem: Problem, slowPeers: boolean): ContenderName[] {
  if (problem.task === 'predict') return ['plain'];
  const names: ContenderName[] = ['numpy-ts-f32', 'jax-wasm', 'tfjs-wasm', 'plain'];
  const basis = isLinear(problem) ? problem.basis?.kind : undefined;
  if (basis === 'polynomial') names.push('power-sums');
  // With a basis, f32 peers can be too wrong to set the bar.
  if (basis || slowPeers) names.push('numpy-ts-f64');
  if (slowPeers && isLinear(problem) && !problem.weights && (!basis || basis === 'polynomial'))
    names.push('ml-regression');
  return names.filter((name) => slowPeers || !SLOW[id]?.includes(name));
}

async function raceOnCpu(context: Context, heading: string, workloads: Workload[]): Promise<void> {
  const { runtime, folder, options } = context;
  const races: Race[] = [];
  const python = scikitLearnRuntime(folder);
  for (const workload of selected(workloads, options)) {
    const staged = stage(workload, folder);
    const results = await raceSelected(context, staged, [
      { name: 'gramian', settings: { backend: 'cpu', threads: 1 } },
      { name: 'gramian', settings: { backend: 'cpu' } },
      ...peers(...peerNames(workload, staged.problem, options.slowPeers)),
      ...(python && staged.problem.task.startsWith('fit') ? [{ name: SCIKIT_LEARN, runtime: python } as const] : []),
    ]);
    races.push({ label: labelOf(workload), results });
  }
  if (races.length === 0) return;
  printHeading(
    `${heading}, ${runtime.name}`,
    python ? `With ${python.name}.` : 'scikit-learn is not installed. See --help.',
  );
  printRaces(races, COMPARISONS);
}

export const cpuSuite: Suite = (context) => raceOnCpu(context, 'CPU', WORKLOADS);

export const shapesSuite: Suite = (context) =>
  raceOnCpu(context, `CPU, shapes from seed ${context.options.seed}`, drawShapes(context.options.seed));
