// What a job would ask of each backend.

import { cpu } from '../backend/cpu/cpu.js';
import { f64Method } from '../backend/cpu/methods/dense.js';
import { machine } from '../backend/cpu/threads/machine.js';
import type { Design } from '../backend/design.js';
import type { JobOptions } from '../job/options.js';
import { deviceOf } from '../rows/on-device.js';
import type { Load } from './cost.js';

/** A basis function's value, in multiply-adds. The GPU works it out in fixed point. */
const BASIS_WORK = { cpu: 30, gpu: 100 };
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

/** The CPU has shortcuts to some Gram matrices, which run on one thread and need not expand or evaluate every column. */
export function gramLoadOf(options: JobOptions, design: Design): Load {
  const { data, targets, width } = design;
  const load = loadOf(options, design, (width * width) / 2);
  const inFloat64 = cpu.methods.filter((method) => method.precision === 'f64' && method.suits(design));
  const work = Math.min(...inFloat64.map((method) => method.cost(design)));
  if (work === f64Method.cost(design)) return load;
  const values = data.rows * ((data.x.coded ?? data.x).cols + targets);
  return { ...load, cpu: { values, work: data.rows * work }, threads: 1 };
}
