// From 512 columns on, the subspace solver keeps its vectors on the device.
import { expect } from 'chai';
import { type FitPcaOptions, fitPca } from 'gramian';
import { gpuContext } from '../../src/backend/webgpu/device.ts';
import { GpuMatrices } from '../../src/backend/webgpu/matrices.ts';
import { inSession } from '../../src/backend/webgpu/webgpu.ts';
import type { Case, Context } from '../contract/case.ts';
import { type PcaProblem, svdPca } from '../oracle/pca.ts';
import { dot, range } from '../support/arrays.ts';
import { expectDigits, expectError, expectNoFallback, failureOf } from '../support/expect.ts';
import { checkedPca, expectPcaContract } from '../support/pca.ts';
import { randomWeights } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import { trafficOf, unprobed, withNoRoom } from '../support/traffic.ts';

const [ROWS, COLS] = [30, 515];
const SETTINGS = { solver: 'subspace', components: 2 } as const;

const withSpectrum = (variances: number[], rows = ROWS) => new Random(rows).rowsWithSpectrum(rows, COLS, variances);
const falling = (ratio: number, rows = ROWS) =>
  withSpectrum(
    range(rows - 1, (k) => ratio ** k),
    rows,
  );
const changed = (change: (value: number, column: number) => number) => falling(0.5).map((row) => row.map(change));

const PROBLEMS: Record<string, () => [PcaProblem, FitPcaOptions?]> = {
  'large means, and columns that are constant': () => [{ x: changed((value, j) => (j % 9 ? 100 + value : 1e9 * j)) }],
  'rows that are not centred': () => [{ x: changed((value, j) => value + 0.01 * (j % 5)), center: false }],
  'scaled columns in many units': () => [{ x: changed((value, j) => (j % 9) * value * 10 ** (j % 40)), scale: true }],
  'weights, of which some are 0': () => [
    { x: falling(0.5), weights: randomWeights(ROWS).map((weight, row) => (row % 5 ? weight : 0)) },
  ],
  'values near 1e-60': () => [{ x: changed((value) => value * 1e-60) }],
  'values near 1e60': () => [{ x: changed((value) => value * 1e60) }],
  'fewer directions than its block has vectors': () => [{ x: withSpectrum([3, 2, 1]) }],
  'equal variances': () => [{ x: withSpectrum([2, 2, 2, 2, 2, 2, 1, 1, 0.5]) }],
  'variances so close that its space fills up': () => [{ x: falling(0.998, 120) }],
  'a tolerance that needs 64 bits': () => [{ x: falling(0.3) }, { tolerance: 1e-11 }],
  'a fraction of the variance': () => [{ x: falling(0.7) }, { components: 0.95 }],
};

/** How many times `work` multiplies vectors that lie on the device. */
async function productsOnDevice(context: Context, work: () => Promise<unknown>): Promise<number> {
  const { prototype } = GpuMatrices;
  const { dotRows } = prototype;
  let count = 0;
  prototype.dotRows = function (...regions) {
    count++;
    dotRows.apply(this, regions);
  };
  await unprobed(context.device as GPUDevice, work).finally(() => Object.assign(prototype, { dotRows }));
  return count;
}

async function expectSolved(context: Context, problem: PcaProblem, options?: FitPcaOptions): Promise<void> {
  const pca = await checkedPca(context, problem, { ...SETTINGS, ...options }, svdPca(problem));
  expectNoFallback(context, pca.diagnostics);
}

/** Calls `interrupt` in the second iteration. */
const interrupted = (interrupt: () => void): FitPcaOptions => ({
  ...SETTINGS,
  onProgress: (progress) => void (progress.phase === 'iterate' && progress.iteration === 2 && interrupt()),
});

export const widePcaCases: Case[] = [
  {
    name: 'its two kernels equal sums of integers, on shapes around the edges of a workgroup',
    async run({ device }) {
      const random = new Random(1);
      const integers = (rows: number, cols: number) => range(rows, () => range(cols, () => random.integer(2e4) - 1e4));
      for (const [rows, terms, cols] of [
        [1, 1, 1],
        [3, 2, 63],
        [2, 67, 64],
        [5, 3, 193],
      ]) {
        const [base, b, [factors]] = [integers(rows, cols), integers(terms, cols), integers(1, cols)];
        const dots = base.map((row) => b.map((other) => dot(row, other)));
        const columns = range(cols, (j) => b.map((row) => row[j]));
        const known = base.map((row, k) => row.map((value, j) => value * factors[j] - dot(dots[k], columns[j])));
        const part = (first: number, count: number) => ({ at: first * cols, rows: count, cols });
        const a = { at: (rows + terms + 1) * cols, rows, cols: terms };
        await inSession(await gpuContext(device), async (session) => {
          const matrices = (await GpuMatrices.open(session, a.at + rows * terms)) as GpuMatrices;
          const [left, right] = [part(0, rows), part(rows, terms)];
          await matrices.write(left, Float64Array.from([...base, ...b, factors].flat()));
          matrices.dotRows(a, left, right);
          matrices.combineRows(left, { base: left, factors: part(rows + terms, 1), less: [a, right] });
          expect([...(await matrices.read(a))]).to.eql(dots.flat());
          expect([...(await matrices.read(left))]).to.eql(known.flat());
        });
      }
    },
  },
  ...Object.entries(PROBLEMS).map<Case>(([label, make]) => ({
    name: `it meets the contract with ${label}`,
    async run(context) {
      expect(await productsOnDevice(context, () => expectSolved(context, ...make()))).to.be.above(0);
    },
  })),
  {
    name: 'variances far under the first are found, and rows that are all the same have none',
    async run({ options }) {
      const variances = [1, 1e-9, 1e-10];
      const graded = await fitPca(withSpectrum(variances), { ...options, ...SETTINGS, components: 3 });
      expectDigits(graded.explainedVariance, variances, 6);
      const same = range(ROWS, () => range(COLS, Number));
      expect([...(await fitPca(same, { ...options, ...SETTINGS })).explainedVariance]).to.eql([0, 0]);
    },
  },
  {
    name: 'its iterations send and read only dot products, however long the vectors',
    async run({ device, options }) {
      const cols = 8 * COLS;
      const x = new Random(1).rowsWithSpectrum(
        ROWS,
        cols,
        range(ROWS - 1, (k) => 0.9 ** k),
      );
      const fitWith = (tolerance: number) =>
        trafficOf(device as GPUDevice, () => fitPca(x, { ...options, ...SETTINGS, tolerance }));
      const [[few, rough], [many, fine]] = [await fitWith(1e-3), await fitWith(1e-6)];
      expect(fine.diagnostics.passes).to.be.above(rough.diagnostics.passes);
      expect(many.sent + many.received - few.sent - few.received, 'under one vector in all').to.be.below(8 * cols);
    },
  },
  {
    name: 'a device with no room for the vectors leaves them on the host',
    async run(context) {
      const products = await withNoRoom(context.device as GPUDevice, () =>
        productsOnDevice(context, () => expectSolved(context, { x: falling(0.5) })),
      );
      expect(products).to.equal(0);
    },
  },
  {
    name: 'it stops when aborted, and the next fit works',
    async run(context) {
      const [x, controller] = [falling(0.5), new AbortController()];
      const options = { ...context.options, ...interrupted(() => controller.abort()), signal: controller.signal };
      expect(await failureOf(() => fitPca(x, options))).to.equal(controller.signal.reason);
      await expectSolved(context, { x });
    },
  },
  {
    name: "when the device is lost midway, 'webgpu' fails clearly, and 'auto' finishes on the CPU and says so",
    async run({ newDevice }) {
      const x = falling(0.5);
      const fitWith = async (backend: 'auto' | 'webgpu') => {
        const device = await newDevice();
        return unprobed(device, () => fitPca(x, { backend, device, ...interrupted(() => device.destroy()) }));
      };
      await expectError(() => fitWith('webgpu'), 'DEVICE_LOST');
      const pca = await fitWith('auto');
      expect(pca.diagnostics.fallback).to.include('lost');
      expectPcaContract(svdPca({ x }), pca);
    },
  },
];
