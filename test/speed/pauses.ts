import { expect } from 'chai';
import { finish } from '../../src/base/steps.ts';
import { widen } from '../../src/base/wide.ts';
import * as gramian from '../../src/index.ts';
import { Job } from '../../src/job/job.ts';
import { combineRows, combineWideRows, dotRows } from '../../src/linalg/dense.ts';
import type { Case } from '../contract/case.ts';
import { expectClose } from '../support/expect.ts';
import { unprobed } from '../support/traffic.ts';

const { fitElasticNetCV, fitGroups, fitLinear, fitPca, polynomial } = gramian;

/** Whole numbers from −8 to 8, whose sums of products float64 holds exactly. */
function integers(length: number, seed = 1): Float64Array {
  return new Float64Array(length).map(() => {
    seed = (seed * 48271) % 2147483647;
    return (seed % 17) - 8;
  });
}

/** Rows with y = Σ (j mod 5)·xⱼ exactly. */
function exactRows(rows: number, cols: number) {
  const data = integers(rows * cols);
  const y = new Float64Array(rows);
  for (let at = 0; at < data.length; at++) y[Math.floor(at / cols)] += ((at % cols) % 5) * data[at];
  return { x: { data, rows, cols }, y };
}

/** Makes every job pause wherever it can. `onPause` may act as another task would. */
async function pausingAlways<Result>(work: () => Promise<Result>, onPause = () => {}): Promise<Result> {
  const own = Object.getOwnPropertyDescriptors(Job.prototype);
  Object.defineProperties(Job.prototype, {
    due: { get: () => true },
    pause: {
      value(this: Job) {
        onPause();
        return own.pause.value?.call(this);
      },
    },
  });
  try {
    return await work();
  } finally {
    Object.defineProperties(Job.prototype, own);
  }
}

const CPU = { backend: 'cpu', threads: 1 } as const;

export const pauseCases: Case[] = [
  {
    name: 'calls that pause at every step, and take turns, give the same bits as calls alone',
    backends: ['cpu'],
    async run() {
      const [wide, tall] = [exactRows(700, 530), exactRows(70_000, 2)];
      const keys = tall.y.map((_, row) => row % 3);
      const calls = [
        () => fitLinear(wide.x, wide.y, { alpha: 1, intercept: false, ...CPU }),
        () => fitPca(wide.x, { components: 3, solver: 'covariance', ...CPU }),
        () => fitElasticNetCV(tall.x, tall.y, { folds: keys, alphas: 3, ...CPU }),
        () => fitGroups(tall.x, tall.y, { groupBy: keys, ...CPU }),
      ];
      const alone = [];
      for (const call of calls) alone.push(await call());
      const together = await pausingAlways(() => Promise.all(calls.map((call) => call())));
      expect(together).to.deep.equal(alone);
    },
  },
  {
    name: 'a wide solve obeys an abort that comes after the last row, and the next fit is right',
    backends: ['cpu'],
    async run() {
      const { x, y } = exactRows(700, 530);
      const controller = new AbortController();
      let [read, pausesSince] = [false, 0];
      const onProgress = (progress: gramian.Progress) => {
        read = progress.phase === 'rows' && progress.rows === x.rows;
      };
      const outcome = await pausingAlways(
        () => fitLinear(x, y, { ...CPU, signal: controller.signal, onProgress }).catch((reason) => reason),
        () => read && ++pausesSince === 20 && controller.abort('enough'),
      );
      expect([outcome, pausesSince]).to.deep.equal(['enough', 20]);
      const { coefficients } = await fitLinear(x, y, CPU);
      for (const [j, value] of coefficients.entries()) expect(value).to.be.closeTo(j % 5, 1e-6);
    },
  },
  {
    name: 'polynomial fits at once, each in a new workspace, find their coefficients',
    backends: ['cpu'],
    async run() {
      const x = integers(9001);
      const fit = (degree: number) =>
        fitLinear(
          x,
          x.map((value) => value ** degree),
          { basis: polynomial({ degree }), ...CPU },
        );
      const models = await pausingAlways(() => Promise.all([2, 3, 4, 5, 2, 3, 4, 5].map(fit)));
      for (const { coefficients } of models) expect(coefficients.at(-1)).to.be.closeTo(1, 1e-9);
    },
  },
  {
    name: 'a device that is destroyed while its sums are being read gives the right fit, or is reported as lost',
    backends: ['webgpu'],
    async run({ newDevice }) {
      const { x, y } = exactRows(8, 200);
      const device = await newDevice();
      const mapped: GPUBuffer[] = [];
      const createBuffer = device.createBuffer.bind(device);
      device.createBuffer = (descriptor) => mapped[mapped.push(createBuffer(descriptor)) - 1];
      let destroyed = false;
      const outcome = await pausingAlways(
        () =>
          unprobed(device, () => fitLinear(x, y, { backend: 'webgpu', device, alpha: 1e4 })).catch(
            (error) => `${error.code || error}`,
          ),
        () => {
          destroyed ||= mapped.some(({ mapState }) => mapState === 'mapped');
          if (destroyed) device.destroy();
        },
      );
      expect(destroyed, 'a pause in mid-read').to.equal(true);
      await device.lost;
      // Not every implementation takes mapped data away.
      if (typeof outcome === 'string') expect(outcome).to.equal('DEVICE_LOST');
      else expectClose(outcome.coefficients, (await fitLinear(x, y, { ...CPU, alpha: 1e4 })).coefficients, 1e-6);
    },
  },
  {
    name: 'an abort does not wait behind other paused jobs',
    backends: ['cpu'],
    async run() {
      const controller = new AbortController();
      const events: unknown[] = [];
      const pauses = [undefined, undefined, controller.signal].map((signal, index) =>
        new Job({ signal }).pause().then(
          () => events.push(index),
          (reason) => events.push(reason),
        ),
      );
      controller.abort('enough');
      await Promise.all(pauses);
      expect(events).to.deep.equal(['enough', 0, 1]);
    },
  },
  {
    name: "a basis's range takes in every stretch of the rows",
    backends: ['cpu'],
    async run() {
      const x = integers(600_000);
      [x[262_143], x[262_144], x[599_999]] = [-20, Number.NaN, 30];
      const { basis } = await fitLinear(x, x, { basis: polynomial({ degree: 1 }), missing: 'drop', ...CPU });
      expect(basis).to.deep.include({ ranges: [[-20, 30]] });
    },
  },
  {
    name: 'products too wide for one step a row are exact across their tiles',
    backends: ['cpu'],
    async run() {
      const expectProduct = (
        found: Float64Array,
        a: Float64Array,
        size: number,
        at: (k: number, j: number) => number,
      ) => {
        const sumAt = (index: number) => {
          let sum = 0;
          for (let k = 0, row = index - (index % size); k < size; k++) sum += a[row + k] * at(k, index % size);
          return sum;
        };
        expect(found.length).to.equal(a.length);
        expect(found.findIndex((value, index) => value !== sumAt(index))).to.equal(-1);
      };
      const [size, wideSize] = [2903, 1031];
      const [a, b] = [integers(5 * size, 2), integers(size * size)];
      expectProduct(finish(combineRows(a, b, size)), a, size, (k, j) => b[k * size + j]);
      expectProduct(finish(dotRows(a, b, size)), a, size, (k, j) => b[j * size + k]);
      const [left, right] = [a.subarray(0, 5 * wideSize), b.subarray(0, wideSize ** 2)];
      expectProduct(
        finish(combineWideRows(left, widen(right), wideSize)),
        left,
        wideSize,
        (k, j) => b[k * wideSize + j],
      );
    },
  },
];
