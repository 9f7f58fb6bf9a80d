// A slow device gets its work in small parts, and the same answers from them.
import { expect } from 'chai';
import { accumulate, fitGlm, fitGroups, fitLinear, fitPca, polynomial, upload } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range, toMatrix } from '../support/arrays.ts';
import { watchingDispatches, withQueue } from '../support/misbehaving.ts';
import { randomProblem } from '../support/problems.ts';
import { unprobed } from '../support/traffic.ts';

/** Enough for two workgroups of every shader that sweeps the rows. */
const [ROWS, COLS] = [520, 13];
const { x, y } = randomProblem(ROWS, COLS, 1, 0.5);

type Options = { backend: 'webgpu'; device: GPUDevice };
const JOBS: Record<string, (options: Options) => Promise<unknown>> = {
  'sums of a weighted basis': (options) =>
    accumulate(x, y, { ...options, weights: y.map(Math.abs), basis: polynomial({ degree: 1 }) }),
  'a fit in f32': (options) => fitLinear(x, y, { ...options, tolerance: 1e-2 }),
  'a Poisson fit': (options) =>
    fitGlm(
      x.slice(0, 70),
      range(70, (row) => row % 3),
      { ...options, family: 'poisson', tolerance: 1e-2 },
    ),
  'sums of bytes': (options) => accumulate({ ...toMatrix(x), data: Uint8Array.from(x.flat()) }, options),
  'an iterative PCA': (options) => fitPca(x, { ...options, solver: 'subspace', components: 6, tolerance: 1e-2 }),
  'a wide PCA': (options) =>
    fitPca(
      range(3, (j) => x.map((row) => row[j])),
      { ...options, solver: 'subspace', components: 1, tolerance: 1e-2 },
    ),
  'fits of groups': (options) =>
    fitGroups(
      { x: x.map(([first]) => first), y, key: range(ROWS, (row) => row % 9) },
      { ...options, target: 'y', groupBy: 'key' },
    ),
  'the ranges of resident rows': async (options) => {
    const rows = await upload(x, options);
    return accumulate(rows, { backend: 'cpu', basis: polynomial({ degree: 1 }) }).finally(rows.dispose);
  },
};

/** Tells `note` the workgroups of each submission. */
function counting(device: GPUDevice, note: (groups: number) => void): GPUDevice {
  let groups = 0;
  const watched = watchingDispatches(device, (_, count) => {
    groups += count;
    return true;
  });
  return withQueue(watched, {
    submit(commands) {
      note(groups);
      groups = 0;
      return device.queue.submit(commands);
    },
  });
}

export const submissionCases = Object.entries(JOBS).map<Case>(([job, run]) => ({
  name: `on the slowest device no submission has two workgroups of ${job}, and no bit changes`,
  async run(context) {
    const runWith = async (submissionWork: number) => {
      const sizes: number[] = [];
      const device = counting(context.device as GPUDevice, (groups) => sizes.push(groups));
      const result = await unprobed(device, () => run({ backend: 'webgpu', device }), { submissionWork });
      return { result, largest: Math.max(...sizes) };
    };
    const [whole, cut] = [await runWith(2 ** 33), await runWith(1)];
    expect(whole.largest).to.be.above(1);
    expect(cut.largest).to.equal(1);
    expect(cut.result).to.deep.equal(whole.result);
  },
}));
