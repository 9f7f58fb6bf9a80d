// The machines here are made up, from the published peaks of such hardware.

import { expect } from 'chai';
import { type Basis, bspline, fitLinear, gaussian, polynomial, randomFourier, upload } from 'gramian';
import type { Backend, GramMethod } from '../../src/backend/backend.ts';
import { cpu } from '../../src/backend/cpu/cpu.ts';
import type { Design } from '../../src/backend/design.ts';
import { designOf } from '../../src/backend/placement.ts';
import { survey } from '../../src/backend/survey.ts';
import { gpuContext } from '../../src/backend/webgpu/device.ts';
import { gpuMethods } from '../../src/backend/webgpu/methods.ts';
import { submissionWork } from '../../src/backend/webgpu/rates.ts';
import { randomSource } from '../../src/base/numbers.ts';
import { finish } from '../../src/base/steps.ts';
import { type Load, mayGain, prefersGpu, type Rates } from '../../src/routing/cost.ts';
import { gramLoad, likelyMethod, productLoad } from '../../src/routing/load.ts';
import { readCall } from '../../src/rows/call.ts';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose } from '../support/expect.ts';

const WORKSTATION: Rates = { cpu: 13e6, latencyMs: 0.3, upload: 8e6, f32: 2e10, integer: 1e10 };
const LAPTOP: Rates = { cpu: 10e6, latencyMs: 1, upload: 5e6, f32: 1e9, integer: 1e9 };
const EMULATING_LAPTOP: Rates = { ...LAPTOP, integer: 5e7 };
const FEEBLE: Rates = { cpu: 13e6, latencyMs: 2, upload: 2e6, f32: 2e7, integer: 1e7 };

const gpu = { methods: gpuMethods(() => Promise.reject(new Error('Pricing runs nothing.'))) } as unknown as Backend;

const dataOf = (x: unknown, y: unknown) => finish(readCall({ caller: 'test', rules: {}, target: 'required' }, [x, y]));
const columns = (cols: number, type: typeof Float64Array | typeof Float32Array = Float64Array) => ({
  data: new type(600 * cols).map((_, at) => at),
  rows: 600,
  cols,
});

/** A design of many rows, from a few of them. */
function designLike(rows: number, x: unknown, basis?: Basis): Design {
  const design = survey(finish(designOf(dataOf(x, range(600, Number)), basis)), false);
  return { ...design, data: { ...design.data, rows } };
}

function fitLoad(
  rows: number,
  x: unknown,
  { basis = undefined as Basis | undefined, threads = 1, tolerance = 1e-6 } = {},
) {
  const design = designLike(rows, x, basis);
  const [onCpu, onGpu] = [cpu, gpu].map((backend): GramMethod => likelyMethod(backend, design, tolerance));
  const load = gramLoad(design, 1, onCpu, onGpu);
  return { ...load, cpu: { ...load.cpu, threads } } satisfies Load;
}

const onCpu: Case[] = [
  {
    name: 'a wide fit goes to a good GPU and not to a feeble one, however often it is asked',
    run() {
      const load = fitLoad(1e5, columns(784), { threads: 4 });
      for (const _ of range(3, Number))
        expect([WORKSTATION, LAPTOP, FEEBLE].map((rates) => prefersGpu(load, rates))).to.eql([true, true, false]);
    },
  },
  {
    name: 'no GPU is looked for unless the best one could repay its start',
    run() {
      const loads = [fitLoad(1e5, columns(2)), fitLoad(3e4, columns(256)), fitLoad(1e6, columns(256))];
      expect(loads.map((load) => mayGain(load, false))).to.eql([false, false, true]);
      expect(loads.map((load) => mayGain(load, true))).to.eql([false, true, true]);
    },
  },
  {
    name: 'many threads keep a job on the CPU that one would hand over, unless it has half the bytes to send',
    run() {
      const choice = (threads: number, type?: typeof Float32Array) =>
        prefersGpu(fitLoad(1e6, columns(128, type), { threads }), WORKSTATION);
      expect([choice(1), choice(8), choice(8, Float32Array)]).to.eql([true, false, true]);
    },
  },
  {
    name: 'many passes repay an upload and a start that one would not, unless each must send its rows again',
    run() {
      const load = fitLoad(1e6, columns(128), { threads: 8 });
      const readings = [1, 4].map((uploads) => ({ passes: 4, uploads }));
      expect([undefined, ...readings].map((each) => prefersGpu(load, WORKSTATION, each))).to.eql([false, true, false]);
      const short = fitLoad(3e4, columns(256));
      expect([undefined, { passes: 100, uploads: 1 }].map((each) => mayGain(short, false, each))).to.eql([false, true]);
    },
  },
  {
    name: 'an emulated dot product keeps exact sums and products on the CPU, but not f32 sums',
    run() {
      const design = designLike(1e6, columns(256));
      const loads = [1e-6, 1e-10].map((tolerance) => fitLoad(1e6, columns(256), { tolerance }));
      loads.push(productLoad(design, 1, 200 * design.width));
      expect(loads.map((load) => prefersGpu(load, LAPTOP))).to.eql([true, true, true]);
      expect(loads.map((load) => prefersGpu(load, EMULATING_LAPTOP))).to.eql([true, false, false]);
    },
  },
  {
    name: 'a slow readback keeps a short job on the CPU',
    run() {
      const load = fitLoad(3e4, columns(256));
      expect([1, 100].map((latencyMs) => prefersGpu(load, { ...LAPTOP, latencyMs }))).to.eql([true, false]);
    },
  },
  {
    name: "the CPU's shortcuts keep curves and categories, and other wide bases go to the GPU",
    run() {
      const choice = (x: unknown, basis?: Basis) => prefersGpu(fitLoad(1e7, x, { basis }), LAPTOP);
      const curves = [gaussian({ count: 128 }), bspline({ count: 128 }), polynomial({ degree: 40 })];
      expect(curves.map((basis) => choice(columns(1), basis))).to.eql([false, false, false]);
      expect(choice({ kind: range(600, (row) => `kind ${row % 200}`) })).to.equal(false);
      expect(choice(columns(199))).to.equal(true);
      expect(choice(columns(2), gaussian({ count: 144 }))).to.equal(true);
      expect(choice(columns(8), randomFourier({ count: 512, width: 2 }))).to.equal(true);
    },
  },
  {
    name: 'a submission takes a slow GPU a fraction of a second at a tenth of its peak, and all fast ones get the same',
    run() {
      for (const rates of [FEEBLE, EMULATING_LAPTOP, LAPTOP, { ...FEEBLE, integer: 1e6 }])
        expect(submissionWork(rates) / (0.1 * rates.integer)).to.be.within(20, 250);
      expect(submissionWork(WORKSTATION)).to.equal(submissionWork(LAPTOP));
    },
  },
];

/** Fits y = x₀ − x₁ on 'auto', from rows that lie on a device with these rates. Columns differ by `apart`. */
async function residentFit(device: GPUDevice, rates: Partial<Rates>, apart: number) {
  const context = await gpuContext(device);
  const own = { software: context.software, rates: context.rates };
  Object.assign(context, { software: false, rates: Promise.resolve({ ...WORKSTATION, latencyMs: 0, ...rates }) });
  const [rows, cols] = [80_000, 14];
  const random = randomSource(1);
  const data = new Float32Array(rows * cols).map((_, at) => (Math.floor(at / cols) % 3) + apart * random());
  const x = await upload({ data, rows, cols }, { device });
  try {
    const y = new Float32Array(rows).map((_, row) => data[row * cols] - data[row * cols + 1] + apart * random());
    const { coefficients, diagnostics } = await fitLinear(x, y, { threads: 1, tolerance: 1e-4 });
    expectClose(coefficients.slice(0, 2), [1, -1], 0.05);
    return diagnostics;
  } finally {
    Object.assign(context, own);
    x.dispose();
  }
}

const onGpu: Case[] = [
  {
    name: 'resident rows cost no upload',
    async run({ options }) {
      const x = await upload(columns(32), options);
      try {
        const choices = [columns(32), x].map((input) => prefersGpu(fitLoad(1e7, input, { threads: 4 }), LAPTOP));
        expect(choices).to.eql([false, true]);
      } finally {
        x.dispose();
      }
    },
  },
  {
    name: 'a fit follows the rates, and leaves a GPU that is slow at the exact sums which its rows turn out to need',
    async run(context) {
      const device = context.device as GPUDevice;
      expect(await residentFit(device, { f32: 1e3, integer: 1e3 }, 1)).to.include({ backend: 'cpu' });
      const independent = await residentFit(device, { integer: 1e3 }, 1);
      expect(independent).to.include({ backend: 'webgpu', precision: 'f32' }).and.not.have.property('fallback');
      expect((await residentFit(device, { integer: 1e3 }, 1e-3)).fallback).to.match(/i32 .* would take it longer/);
    },
  },
];

export const routingCases: Case[] = [
  ...onCpu.map((each): Case => ({ ...each, backends: ['cpu'] })),
  ...onGpu.map((each): Case => ({ ...each, backends: ['webgpu'] })),
];
