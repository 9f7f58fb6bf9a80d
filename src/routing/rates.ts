// A phone's core is several times slower than a desktop's, so the CPU is timed beside the device.
import { f64Method } from '../backend/cpu/methods/dense.js';
import { plainDesign } from '../backend/design.js';
import type { GpuContext } from '../backend/webgpu/context.js';
import { ratesOf } from '../backend/webgpu/rates.js';
import { finish } from '../base/steps.js';
import { identity } from '../basis/identity.js';
import { Job } from '../job/job.js';
import { toDataset } from '../rows/dataset.js';
import { toTable } from '../rows/table.js';
import type { Rates } from './cost.js';

const [ROWS, COLS] = [1024, 127];
/** The best round counts, since the first ones run code that the engine has not yet optimised. */
const [ROUNDS, ROUND_MS] = [5, 2];

let cpuRate: Promise<number> | undefined;

async function measureCpu(): Promise<number> {
  const x = toTable('x', { data: new Float64Array(ROWS * COLS).fill(1), rows: ROWS, cols: COLS });
  const design = plainDesign(finish(toDataset({ x })), identity());
  let best = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    let [passes, ms] = [0, 0];
    for (; ms < ROUND_MS; passes++, ms = performance.now() - start)
      await f64Method.run(design, new Job({ threads: 1 }));
    best = Math.max(best, (passes * ROWS * f64Method.cost(design)) / ms);
  }
  return best;
}

/** Each is measured once. */
export async function ratesWith(context: GpuContext): Promise<Rates> {
  const device = await ratesOf(context);
  cpuRate ??= measureCpu();
  return { ...device, cpu: await cpuRate };
}
