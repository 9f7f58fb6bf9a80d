import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type PackedProblem, packProblem } from '../host/transfer.ts';
import type { Problem } from '../problems/problem.ts';
import type { Workload } from '../problems/workloads.ts';
import { type Judge, judgeFor } from '../reference/judge.ts';

export interface Staged {
  problem: Problem;
  packed: PackedProblem;
  judge: Judge;
}

/** Makes a workload's data and reference, and puts the data where hosts read it, in place of the last workload's. */
export function stage(workload: Workload, folder: string): Staged {
  console.error(`${workload.id}: ${workload.title}`);
  const problem = workload.create();
  // Flushed now, or the write-back would compete with the timings.
  const packed = packProblem(problem, (file, bytes) => writeFileSync(join(folder, file), bytes, { flush: true }));
  return { problem, packed, judge: judgeFor(problem) };
}
