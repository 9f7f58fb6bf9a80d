// Times the Gram kernels in every tile shape, so that one run on a card shows what its defaults should be, and holds the
// default kernels to the card's ceilings. The rows are on the device first, so that no stamp waits for an upload.
import type { Design } from '../../src/backend/design.ts';
import { CallRows } from '../../src/backend/webgpu/call-rows.ts';
import type { GpuContext } from '../../src/backend/webgpu/context.ts';
import { gpuGram } from '../../src/backend/webgpu/gram.ts';
import { type GramTuning, gramTiling, SIDES, USUAL_TUNING } from '../../src/backend/webgpu/gram-plan.ts';
import { inSession, webgpuBackend } from '../../src/backend/webgpu/webgpu.ts';
import { Job } from '../../src/job/job.ts';
import { Random } from '../problems/random.ts';
import { printCeilings } from '../report/gpu.ts';
import { figure, printHeading, printTable } from '../report/markdown.ts';
import { withDevice } from './adapter.ts';
import { type Ceilings, measureCeilings } from './ceilings.ts';
import { designFor } from './designs.ts';
import { asLargeCard } from './device.ts';
import { totalMs, watchKernels } from './profile.ts';
import { gramIntensity, productIntensity } from './traffic.ts';

const TUNINGS = SIDES.flatMap((side) => [256, 1024, 4096].map((groups) => ({ sides: [side], groups })));
const SIZES = {
  full: { widths: [8, 32, 256, 784], values: 2 ** 24, repeats: 5 },
  tiny: { widths: [32], values: 2 ** 13, repeats: 1 },
};
const VECTORS = 64;
/** The shaders that multiply, as against those that prepare the rows. */
const MULTIPLYING = /^(gram|reduce|product)/;

/** Milliseconds for one pass: in those shaders, in all of them, and by the host's clock. */
interface Times {
  kernel: number;
  shaders: number;
  wall: number;
}
type Timer = (pass: () => Promise<unknown>) => Promise<Times>;

function timerOn(device: GPUDevice, repeats: number): Timer {
  const stamped = watchKernels(device);
  return async (pass) => {
    await pass();
    await stamped();
    const start = performance.now();
    for (let repeat = 0; repeat < repeats; repeat++) await pass();
    const wall = performance.now() - start;
    const times = await stamped();
    const [kernel, shaders] = times ? [totalMs(times, MULTIPLYING), totalMs(times)] : [wall, wall];
    if (shaders > 1.01 * wall) throw new Error(`The stamps add up to ${shaders} ms, in passes that took ${wall}.`);
    return { kernel: kernel / repeats, shaders: shaders / repeats, wall: wall / repeats };
  };
}

const gramWork = ({ data, width }: Design) => (data.rows * width * (width + 1)) / 2;

/** Each tuning's times, once its sums have been checked. */
async function sweep(context: GpuContext, design: Design, precision: 'f32' | 'i32', time: Timer): Promise<Times[]> {
  const { data, width, shift } = design;
  const values = data.x.data as Float64Array;
  const expected = values.reduce((trace, value, at) => trace + (value - shift[at % data.x.cols]) ** 2, data.rows);
  const call = new CallRows();
  const pass = async (tuning: GramTuning) => {
    const { sums } = await inSession(context, (own) => gpuGram(own, call, design, precision, new Job({}), tuning));
    const trace = shift.reduce((sum, _, j) => sum + sums.hi[j * (width + 1)], 0);
    if (!(Math.abs(trace / expected - 1) < 1e-5)) throw new Error(`${JSON.stringify(tuning)} gives wrong sums.`);
  };
  return call.keptFor(async () => {
    const times: Times[] = [];
    for (const tuning of TUNINGS) times.push(await time(() => pass(tuning)));
    return times;
  });
}

async function timeProducts(context: GpuContext, design: Design, time: Timer): Promise<Times> {
  const operator = webgpuBackend(context).gramOperator(design, VECTORS, true);
  const vectors = new Random(1).normals(VECTORS, design.width).data;
  return time(() => operator.times(vectors, new Job({}))).finally(operator.dispose);
}

/** `intensity` is multiply-adds for each byte loaded. An exact multiply-add is four dot products. */
function againstCeiling(work: number, exact: boolean, intensity: number, times: Times, ceilings: Ceilings): string[] {
  const [arithmetic, memory] = [exact ? ceilings.dots / 4 : ceilings.flops / 2, ceilings.copyBytes * intensity];
  const rate = (1000 * work) / times.kernel;
  const share = `${figure((100 * rate) / Math.min(arithmetic, memory))}% of ${arithmetic < memory ? 'arithmetic' : 'memory'}`;
  return [figure((2 * rate) / 1e9), share, ...[times.kernel, times.shaders, times.wall].map(figure)];
}

export async function printKernelRates(gpu: GPU, tiny: boolean): Promise<void> {
  printHeading('Kernels');
  const ceilings = await measureCeilings(gpu);
  printCeilings(ceilings);
  await withDevice(gpu, async (device) => {
    const { widths, values, repeats } = SIZES[tiny ? 'tiny' : 'full'];
    const [context, time] = [await asLargeCard(device), timerOn(device, repeats)];
    const [swept, defaults]: string[][][] = [[], []];
    for (const cols of widths) {
      const x = new Random(cols).normals(Math.ceil(values / cols), cols);
      const [design, shape] = [designFor({ task: 'fitPca', x, components: 1 }), `${figure(x.rows)} × ${cols}`];
      for (const precision of ['f32', 'i32'] as const) {
        const { side } = gramTiling(design.width * (precision === 'f32' ? 1 : 4));
        const usual = TUNINGS.findIndex((each) => each.sides[0] === side && each.groups === USUAL_TUNING.groups);
        const times = await sweep(context, design, precision, time);
        const rates = times.map(({ kernel }) => figure((2 * gramWork(design)) / kernel / 1e6));
        swept.push([shape, precision, ...rates.map((rate, at) => (at === usual ? `${rate} *` : rate))]);
        console.error(swept[swept.length - 1].join(' | '));
        const intensity = gramIntensity(design, precision);
        const cells = againstCeiling(gramWork(design), precision === 'i32', intensity, times[usual], ceilings);
        defaults.push([shape, `Gram, ${precision}`, ...cells]);
      }
      const [work, times] = [2 * x.rows * design.width * VECTORS, await timeProducts(context, design, time)];
      const cells = againstCeiling(work, true, productIntensity(VECTORS), times, ceilings);
      defaults.push([shape, `Xᵀ(XW), ${VECTORS} vectors`, ...cells]);
    }
    const timed = device.features.has('timestamp-query') ? 'the kernels alone' : 'whole passes, for want of timestamps';
    console.log(`\nGFLOP/s of ${timed}, by a workgroup's tile and the workgroups wanted. * marks the default.`);
    printTable(['Shape', 'Kernel', ...TUNINGS.map(({ sides, groups }) => `${8 * sides[0]}², ${groups}`)], swept);
    console.log('\nThe defaults. From 512 columns the goal is 60% of the ceiling that binds.');
    printTable(['Shape', 'Kernel', 'GFLOP/s', 'Of the ceiling', 'Kernel ms', 'All shaders ms', 'Pass ms'], defaults);
  });
}
