// What a job would ask of each backend.

import { levelWork } from '../backend/cpu/methods/by-level.js';
import { machine } from '../backend/cpu/threads/machine.js';
import type { Design } from '../backend/design.js';
import type { JobOptions } from '../job/options.js';
import { deviceOf } from '../rows/on-device.js';
import type { Load } from './cost.js';

/** A basis function's value, in multiply-adds. The GPU works it out in fixed point. */
const BASIS_WORK = { cpu: 30, gpu: 100 };
/** The same for a row that the CPU sums in bins, and for each degree of a polynomial that it sums by its shortcut. */
const BINNED_WORK = 150;
const DEGREE_WORK = 8;
/** Node 20 does not say how many cores it has until workers are wanted. */
const USUAL_CORES = 4;

/** `rowWork` counts the kernels' multiply-adds for each row, and `outputs` the values a row that come back. */
export function loadOf({ threads }: JobOptions, design: Design, rowWork: number, outputs = 0): Load {
  const { data, program, features, targets } = design;
  const evaluated = program ? features : 0;
  const onGpu = program?.fixedPoint() ? evaluated : 0;
  const cores = machine.cores ?? globalThis.navigator?.hardwareConcurrency ?? USUAL_CORES;
  // A function that the host evaluates costs it about as much again as uploading it.
  const hostValues = evaluated - onGpu ? 2 * features : data.x.cols;
  return {
    cpu: {
      values: data.rows * (data.x.cols + targets + outputs),
      work: data.rows * (rowWork + evaluated * BASIS_WORK.cpu),
    },
    gpu: {
      values: data.rows * ((deviceOf(data.x) && onGpu === evaluated ? 0 : hostValues + targets) + outputs),
      work: data.rows * (rowWork + onGpu * BASIS_WORK.gpu),
    },
    // Only sums are shared between threads.
    threads: outputs || machine.blocked ? 1 : Math.min(threads ?? cores, cores),
  };
}

/** The CPU has shortcuts to some Gram matrices, which run on one thread. */
export function gramLoadOf(options: JobOptions, design: Design): Load {
  const { data, program, features, targets, width } = design;
  const load = loadOf(options, design, (width * width) / 2);
  const curve = program?.kernel === 'chebyshev' ? DEGREE_WORK * features : program?.pieces && BINNED_WORK;
  const work = levelWork(design) ?? (targets === 1 ? curve : undefined);
  if (!work) return load;
  const values = data.rows * ((data.x.coded ?? data.x).cols + targets);
  return { ...load, cpu: { values, work: data.rows * work }, threads: 1 };
}
