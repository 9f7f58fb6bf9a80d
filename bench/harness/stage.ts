import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type PackedProblem, packProblem } from '../host/transfer.ts';
import type { Problem } from '../problems/problem.ts';
import { tinyOf } from '../problems/resize.ts';
import type { Workload } from '../problems/workloads.ts';
import { type Judge, judgeFor } from '../reference/judge.ts';

export interface Staged {
  problem: Problem;
  packed: PackedProblem;
  judge: Judge;
}

/** Puts a problem's data where hosts read it, in place of the last one's. */
export function stageProblem(problem: Problem, folder: string, judge = judgeFor(problem)): Staged {
  // Flushed now, or the write-back would compete with the timings.
  const packed = packProblem(problem, (file, bytes) => writeFileSync(join(folder, file), bytes, { flush: true }));
  return { problem, packed, judge };
}

/** Makes a workload's data and reference. */
export function stage(workload: Workload, folder: string, tiny = false): Staged {
  console.error(`${workload.id}: ${workload.title}`);
  return stageProblem(tiny ? tinyOf(workload.create()) : workload.create(), folder);
}
