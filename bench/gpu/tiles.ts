// Times the Gram kernels in every tile shape, so that one run on a card shows what its defaults should be.
import type { Design } from '../../src/backend/design.ts';
import { CallRows } from '../../src/backend/webgpu/call-rows.ts';
import { GpuContext } from '../../src/backend/webgpu/context.ts';
import { gpuGram } from '../../src/backend/webgpu/gram.ts';
import { type GramTuning, gramTiling, SIDES, usualTuning } from '../../src/backend/webgpu/gram-plan.ts';
import { GpuSession } from '../../src/backend/webgpu/session.ts';
import { Job } from '../../src/job/job.ts';
import { Random } from '../problems/random.ts';
import { figure, printTable } from '../report/markdown.ts';
import { withDevice } from './adapter.ts';
import { designFor } from './designs.ts';
import { watchKernels } from './profile.ts';

const GROUPS = [256, 1024, 4096];
/** A software adapter only shows that every shape runs and agrees. */
const SIZES = {
  hardware: { widths: [8, 32, 256, 784], values: 2 ** 24, repeats: 5 },
  software: { widths: [32], values: 2 ** 13, repeats: 1 },
};

async function traceOf(context: GpuContext, design: Design, precision: 'f32' | 'i32', tuning: GramTuning) {
  const [session, call] = [new GpuSession(context), new CallRows()];
  try {
    const { sums } = await call.keptFor(() => gpuGram(session, call, design, precision, new Job({}), tuning));
    return design.shift.reduce((trace, _, j) => trace + sums.hi[j * (design.width + 1)], 0);
  } finally {
    session.dispose();
  }
}

export function printTiles(gpu: GPU, software: boolean): Promise<void> {
  return withDevice(gpu, async (device) => {
    const context = new GpuContext(device, undefined, false);
    const kernelMs = watchKernels(device);
    const clock = async () => (await kernelMs()) ?? performance.now();
    const { widths, values, repeats } = SIZES[software ? 'software' : 'hardware'];
    const rows: string[][] = [];
    for (const cols of widths) {
      const x = new Random(cols).normals(Math.ceil(values / cols), cols);
      const design = designFor({ task: 'fitPca', x, components: 1 });
      const { width, shift } = design;
      const expected = x.data.reduce((trace, value, at) => trace + (value - shift[at % cols]) ** 2, x.rows);
      for (const precision of ['f32', 'i32'] as const) {
        const usual = gramTiling(width * (precision === 'f32' ? 1 : 4)).side;
        const rates: string[] = [];
        for (const tuning of SIDES.flatMap((side) => GROUPS.map((groups) => ({ sides: [side], groups })))) {
          const trace = await traceOf(context, design, precision, tuning);
          if (!(Math.abs(trace / expected - 1) < 1e-5)) throw new Error(`${JSON.stringify(tuning)} gives wrong sums.`);
          const start = await clock();
          for (let repeat = 0; repeat < repeats; repeat++) await traceOf(context, design, precision, tuning);
          const rate = (repeats * x.rows * width * (width + 1)) / ((await clock()) - start) / 1e6;
          const isUsual = tuning.sides[0] === usual && tuning.groups === usualTuning(false).groups;
          rates.push(`${figure(rate)}${isUsual ? ' *' : ''}`);
        }
        rows.push([`${figure(x.rows)} × ${cols}`, precision, ...rates]);
      }
    }
    const timed = device.features.has('timestamp-query') ? 'the kernels alone' : 'whole passes, for want of timestamps';
    console.log(`\nGFLOP/s of ${timed}, by a workgroup's tile and the workgroups wanted. * marks the default.`);
    printTable(
      ['Shape', 'Kernel', ...SIDES.flatMap((side) => GROUPS.map((groups) => `${8 * side}², ${groups}`))],
      rows,
    );
  });
}
