// Times each job on WebGPU, on the CPU backend with all cores, and where it has such a goal, in scikit-learn.
import type { Settings } from '../contenders/contender.ts';
import { isMeasured, race, SCIKIT_LEARN, warmMedian } from '../harness/race.ts';
import type { Runtime } from '../harness/runtime.ts';
import { stageProblem } from '../harness/stage.ts';
import type { Answer, Diagnostics, Problem } from '../problems/problem.ts';
import { figure, MISSING, printHeading, printTable } from '../report/markdown.ts';
import { describeRung } from '../report/results.ts';
import { type GpuJob, prepare } from './jobs.ts';

const [MOST_SAMPLES, BUDGET_MS] = [7, 1000];

/** The median of the calls after the first, and the last answer. */
async function timeWarm<Result>(call: () => Promise<Result>) {
  let result = await call();
  const times: number[] = [];
  for (let spent = 0; times.length < MOST_SAMPLES && spent < BUDGET_MS; spent += times[times.length - 1]) {
    const start = performance.now();
    result = await call();
    times.push(performance.now() - start);
  }
  return { ms: times.sort((a, b) => a - b)[times.length >> 1], result };
}

async function withCall<T>(
  job: GpuJob,
  problem: Problem,
  settings: Settings,
  use: (call: () => Promise<Answer>) => Promise<T>,
): Promise<T> {
  const { call, dispose } = await prepare(job, problem, settings);
  return use(call).finally(dispose);
}

/** Of the coefficients or the variances, against the largest. */
function sharedDigits(...answers: Answer[]): number {
  const [a, b] = answers.map(({ fit }) => ('coefficients' in fit ? fit.coefficients : fit.explainedVariance));
  const error = Math.max(...a.map((value, j) => Math.abs(value - b[j]))) / Math.max(...b.map(Math.abs));
  return Math.min(15, -Math.log10(error));
}

async function scikitLearnMs(problem: Problem, known: Answer, folder: string, python: Runtime) {
  const staged = stageProblem(problem, folder, (answer) => ({ digits: sharedDigits(answer, known) }));
  const [result] = await race(python, staged, [{ name: SCIKIT_LEARN, runtime: python }], BUDGET_MS);
  if (!isMeasured(result)) throw new Error(`scikit-learn: ${result.error}`);
  return { ms: warmMedian(result) as number, digits: result.digits };
}

const ratio = (value: number | undefined, goal?: number) =>
  `${value ? `${value.toFixed(2)}×` : MISSING}${goal ? ` (goal ${goal})` : ''}`;

async function cellsOf(job: GpuJob, tiny: boolean, folder: string, python?: Runtime): Promise<string[]> {
  const problem = job.create(tiny);
  const gpu = await withCall(job, problem, { backend: 'webgpu' }, timeWarm);
  const cpu = await withCall(job, problem, { backend: 'cpu' }, timeWarm);
  const chosen = job.resident ? undefined : await withCall(job, problem, {}, (call) => call());
  const peer = job.overScikitLearn && python ? await scikitLearnMs(problem, cpu.result, folder, python) : undefined;
  return [
    `${figure(gpu.ms)}${job.ms ? ` (goal ${job.ms})` : ''}`,
    figure(cpu.ms),
    ratio(cpu.ms / gpu.ms, job.overCpu),
    sharedDigits(gpu.result, cpu.result).toFixed(1),
    peer ? `${figure(peer.ms)} (${peer.digits.toFixed(1)} digits)` : MISSING,
    ratio(peer && peer.ms / gpu.ms, job.overScikitLearn),
    chosen?.diagnostics?.backend ?? MISSING,
    describeRung(gpu.result.diagnostics as Diagnostics),
  ];
}

export async function printJobs(jobs: GpuJob[], tiny: boolean, folder: string, python?: Runtime): Promise<void> {
  const peer = python ? `With ${python.name}.` : 'scikit-learn was not found, so its goals are not measured.';
  printHeading('Jobs', `Warm medians in ms. Digits are those shared with the CPU backend. ${peer}`);
  const rows: string[][] = [];
  for (const job of jobs) {
    const cells = await cellsOf(job, tiny, folder, python).catch((error: Error) => {
      process.exitCode = 1;
      return [...Array(7).fill(MISSING), `failed: ${error.message}`];
    });
    rows.push([job.label, ...cells]);
    // A run that is cut short keeps these.
    console.error(`${job.label}: ${cells.join(' | ')}`);
  }
  const times = ['WebGPU', 'CPU backend', 'Over the CPU', 'Digits', 'scikit-learn', 'Over scikit-learn'];
  printTable(['Job', ...times, "'auto' takes", 'Notes'], rows);
}
