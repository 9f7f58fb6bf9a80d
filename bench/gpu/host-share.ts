// What a call would take if the GPU took no time. It runs once on the adapter, whose readbacks are kept, and is then
// timed on Dawn's null backend, which checks and copies but runs no shader, with those readbacks put in place.
import { GpuSession } from '../../src/backend/webgpu/session.ts';
import type { Matrix } from '../linalg/dense.ts';
import { isLinear, type Problem } from '../problems/problem.ts';
import { figure, printHeading, printTable } from '../report/markdown.ts';
import { withDevice } from './adapter.ts';
import { asLargeCard } from './device.ts';
import { type GpuJob, prepare } from './jobs.ts';
import { onReadback } from './profile.ts';

const TARGET_BYTES = 32 << 20;
const [WARMING_ROUNDS, ROUNDS] = [4, 11];

/** Node crashes if Dawn's instance is collected. */
let idle: GPU;

/** The readbacks of the preparation, and those of the call. */
function record(gpu: GPU, job: GpuJob, problem: Problem): Promise<Uint8Array[][]> {
  return withDevice(gpu, async (device) => {
    const ranges: Uint8Array[] = [];
    onReadback(device, (range) => ranges.push(range.slice()));
    await asLargeCard(device);
    const { call } = await prepare(job, problem, { backend: 'webgpu', device });
    const preparing = ranges.splice(0);
    await call();
    return [preparing, ranges];
  });
}

/** The problem's own bytes go to the device, and nothing else happens. */
async function bareUpload(session: GpuSession, target: GPUBuffer, problem: Problem): Promise<void> {
  for (const values of [(problem.x as Matrix).data, ...(isLinear(problem) ? [problem.y] : [])]) {
    const step = TARGET_BYTES / values.BYTES_PER_ELEMENT;
    for (let at = 0; at < values.length; at += step) session.write(target, 0, values.subarray(at, at + step));
  }
  await session.context.device.queue.onSubmittedWorkDone();
}

const warmMedian = (times: number[]) => times.slice(WARMING_ROUNDS).sort((a, b) => a - b)[ROUNDS >> 1];

/** The warm median of each, timed by turns. */
async function medians(works: (() => Promise<unknown>)[]): Promise<number[]> {
  const times = works.map((): number[] => []);
  for (let round = 0; round < WARMING_ROUNDS + ROUNDS; round++) {
    for (const [index, work] of works.entries()) {
      const start = performance.now();
      await work();
      times[index].push(performance.now() - start);
    }
  }
  return times.map(warmMedian);
}

/** The times of the call, of the bare upload, and from one readback to the next. */
function replay(job: GpuJob, problem: Problem, [preparing, calling]: Uint8Array[][]) {
  return withDevice(idle, async (device) => {
    let [waiting, readAt] = [preparing, [] as number[]];
    const laterPasses: number[] = [];
    onReadback(device, (range) => {
      readAt.push(performance.now());
      const recorded = waiting.shift();
      if (recorded?.length !== range.length) throw new Error(`${job.label} does not read back the same each time.`);
      range.set(recorded);
    });
    const session = new GpuSession(await asLargeCard(device));
    const target = session.buffer(TARGET_BYTES);
    const { call } = await prepare(job, problem, { backend: 'webgpu', device });
    const replayed = async () => {
      [waiting, readAt] = [[...calling], []];
      const { diagnostics } = await call();
      if (diagnostics?.fallback) throw new Error(`${job.label}: ${diagnostics.fallback}`);
      laterPasses.push((readAt[readAt.length - 1] - readAt[0]) / (readAt.length - 1));
    };
    return [...(await medians([replayed, () => bareUpload(session, target, problem)])), warmMedian(laterPasses)];
  });
}

export async function printHostShare(gpu: GPU, jobs: GpuJob[], tiny: boolean): Promise<void> {
  idle = (await import('webgpu')).create(['backend=null']);
  const meaning = 'A call whose GPU takes no time, over a bare upload of its input.';
  printHeading("The host's share", `${meaning} Times are in ms.`);
  const rows: string[][] = [];
  for (const job of jobs.filter(({ hostShare }) => hostShare !== undefined)) {
    const problem = job.create(tiny);
    const readbacks = await record(gpu, job, problem);
    const [ms, uploadMs, laterMs] = await replay(job, problem, readbacks);
    const count = readbacks[1].length;
    const add = (label: string, time: number, goal: number | undefined, reads: number) => {
      rows.push([label, ...[time, uploadMs, time / uploadMs, goal, reads].map(figure)]);
      console.error(rows[rows.length - 1].join(' | '));
    };
    add(job.label, ms, job.hostShare ?? undefined, count);
    if (job.laterPassShare) add('Each of its later passes', laterMs, job.laterPassShare, 1);
  }
  printTable(['Job', 'Call', 'Bare upload', 'Ratio', 'Goal', 'Readbacks'], rows);
}
