// What a job would ask of each backend.

import type { Backend, GramMethod } from '../backend/backend.js';
import { denseCost } from '../backend/cpu/methods/dense.js';
import { machine } from '../backend/cpu/threads/machine.js';
import type { Design } from '../backend/design.js';
import { deviceOf } from '../rows/on-device.js';
import type { Table } from '../rows/table.js';
import type { Load } from './cost.js';

/** Node 20 does not say how many cores it has until workers are wanted. */
const USUAL_CORES = 4;
/** The calling thread copies every value, for itself or for a worker. */
const COPY_WORK = 5;
/** A GPU's instructions to decode, measure and round a value, and to work out a basis function in fixed point. */
const [VALUE_WORK, FUNCTION_WORK] = [100, 500];
/** A product of 32-bit values is 16 products of bytes. */
const DOTS_A_PRODUCT = 4;

/** A sum over a row's values as they are stored, where a category is one. */
function overValues({ data: { x, y, weights } }: Design, each: (table: Table) => number): number {
  return [x, y, weights].reduce((sum, table) => sum + (table ? (table.coded ?? table).cols * each(table) : 0), 0);
}

const bytesToSend = (table: Table) => (deviceOf(table) ? 0 : (table.data?.BYTES_PER_ELEMENT ?? 8));

function onCpu(design: Design, rowWork: number, threads?: number): Load['cpu'] {
  const { rows } = design.data;
  const cores = machine.cores ?? globalThis.navigator?.hardwareConcurrency ?? USUAL_CORES;
  const serial = Math.min(
    rowWork,
    overValues(design, () => COPY_WORK),
  );
  return {
    serial: rows * serial,
    shared: rows * (rowWork - serial),
    threads: machine.blocked ? 1 : Math.min(threads ?? cores, cores),
  };
}

/** `f32` and `integer` are the kernel's instructions for a row. */
function onGpu(design: Design, f32: number, integer: number, bytesBack: number): Load['gpu'] {
  const { data, program, features, width } = design;
  const { rows } = data;
  const byHost = program && !program.fixedPoint();
  const rowBytes = byHost ? 8 * width : overValues(design, bytesToSend);
  // Plain integer instructions run at about the rate of f32, even where the dot product is emulated.
  const preparing = width * VALUE_WORK + (program && !byHost ? features * FUNCTION_WORK : 0);
  return {
    host: byHost ? rows * denseCost(design, 0) : 0,
    bytes: rows * rowBytes + bytesBack,
    f32: rows * (f32 + preparing),
    integer: rows * integer,
  };
}

/** `rowWork` counts the multiply-adds for each row, and `outputs` the values a row that come back. */
export function productLoad(design: Design, threads: number | undefined, rowWork: number, outputs = 0): Load {
  return {
    cpu: onCpu(design, denseCost(design, 0) + rowWork, threads),
    // Each output is read back, and then copied into place.
    gpu: onGpu(design, 0, DOTS_A_PRODUCT * rowWork, 2 * 8 * design.data.rows * outputs),
  };
}

/** With no method for the GPU, its kernel counts for nothing. */
export function gramLoad(design: Design, threads: number | undefined, cpu: GramMethod, gpu?: GramMethod): Load {
  const [work, sumBytes] = [gpu?.cost(design) ?? 0, 8 * design.width ** 2];
  return {
    cpu: onCpu(design, cpu.cost(design), threads),
    gpu: gpu?.precision === 'f32' ? onGpu(design, work, 0, sumBytes) : onGpu(design, 0, work, sumBytes),
  };
}

/** The method that a backend would take if the columns were independent: the cheapest that is fine enough. */
export function likelyMethod({ methods }: Backend, design: Design, tolerance: number): GramMethod {
  const byCost = methods.filter((method) => method.suits(design)).sort((a, b) => a.cost(design) - b.cost(design));
  return byCost.find((method) => method.rounding(design) <= tolerance) ?? byCost[byCost.length - 1];
}
