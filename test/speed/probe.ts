import { expect } from 'chai';
import { bspline, fitGlm, fitGroups, fitLinear, fitPca, fourier, join, predictInto, product, upload } from 'gramian';
import type { Design } from '../../src/backend/design.ts';
import { LINKS } from '../../src/backend/link.ts';
import { gramCheck } from '../../src/backend/webgpu/checks.ts';
import { gpuContext } from '../../src/backend/webgpu/device.ts';
import { miniature } from '../../src/backend/webgpu/miniature.ts';
import { ratesOf } from '../../src/backend/webgpu/rates.ts';
import { Job } from '../../src/job/job.ts';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError, failureOf } from '../support/expect.ts';
import { deviceWith, miscompiling, never, watchingDispatches, withBuffers, withQueue } from '../support/misbehaving.ts';

type OnDevice = { backend: 'webgpu'; device: GPUDevice };
const on = (device: GPUDevice): OnDevice => ({ backend: 'webgpu', device });

/** y = 1 + 2x₀ − x₁, with noise that has no part along a column. */
function plane(rows: number) {
  const x = range(rows, (row) => [(row >> 1) % 5, (row >> 1) % 7]);
  return { x, y: x.map(([first, second], row) => 1 + 2 * first - second + (row % 2 ? 1 : -1)) };
}
const { x, y } = plane(140);
/** Too large for exact sums to be taken unasked. */
const MEDIUM = plane(4000);
const loosely = { tolerance: 1e-2 };

/** Just too large for 'auto' to keep from a lent device. */
const LARGE = plane(260_000);

const COPY_DST = 8;
const JOBS: Record<string, (options: OnDevice) => Promise<unknown>> = {
  'a fit in f32': (options) => fitLinear(MEDIUM.x, MEDIUM.y, { ...options, ...loosely }),
  'an exact weighted fit': (options) => fitLinear(x, y, { ...options, weights: y.map(Math.abs), tolerance: 1e-12 }),
  'a fit on bases': (options) => {
    const parts = [bspline({ count: 3 }), fourier({ period: 7 })].map((basis, columns) => ({ columns, basis }));
    return fitLinear(x, y, { ...options, ...loosely, basis: join(parts) });
  },
  'a Poisson fit': (options) => fitGlm(x, y.map(Math.abs), { ...options, ...loosely, family: 'poisson' }),
  'a multinomial fit': (options) => fitGlm(x, y.map(Math.sign), { ...options, family: 'multinomial', alpha: 1e4 }),
  'a PCA of bytes': (options) => fitPca({ data: Uint8Array.from(x.flat()), rows: x.length, cols: 2 }, options),
  'an iterative PCA': (options) => fitPca(x, { ...options, ...loosely, solver: 'subspace', components: 1 }),
  'a wide PCA': (options) =>
    fitPca(
      x.slice(0, 8).map((row) => range(512, (j) => row[j % 2])),
      { ...options, ...loosely, solver: 'subspace', components: 1 },
    ),
  'a prediction': async (options) => (await fitLinear(x, y)).predict(x, options),
  'a prediction into a buffer': async ({ device }) => {
    const buffer = device.createBuffer({ size: 4 * x.length, usage: COPY_DST });
    await predictInto(await fitLinear(x, y), x, buffer, { device }).finally(() => buffer.destroy());
  },
  'fits of groups': (options) =>
    fitGroups(
      { x: x.map(([first]) => first), y, key: range(x.length, (row) => row % 2) },
      { ...options, target: 'y', groupBy: 'key' },
    ),
  'a fit of resident rows': async (options) => {
    const rows = await upload(x, options);
    await fitLinear(rows, y, { ...options, ...loosely }).finally(rows.dispose);
  },
};

async function impatient(device: GPUDevice): Promise<GPUDevice> {
  (await gpuContext(device)).patienceMs = 300;
  return device;
}

/** Each with what its error must say. */
const FAULTS: Record<string, [make: (sound: GPUDevice) => GPUDevice | Promise<GPUDevice>, mention: string]> = {
  'rounds toward zero': [
    // Clearing the last bit loses half of it on average, as truncating does.
    (sound) =>
      miscompiling(
        sound,
        'gram-f32',
        /return (left\*right\+sums)/,
        'return bitcast<vec4f>(bitcast<vec4u>($1)&vec4u(~1u))',
      ),
    'rounds its f32 sums toward zero',
  ],
  'reads back zeros': [
    (sound) => withBuffers(sound, ({ size }) => ({ getMappedRange: (_, bytes = size) => new ArrayBuffer(bytes) })),
    'self-test',
  ],
  'reads back garbage': [
    (sound) =>
      withBuffers(sound, () => ({ getMappedRange: (_, bytes = 0) => new Uint8Array(bytes).fill(0x5a).buffer })),
    'self-test',
  ],
  'cannot compile a shader': [
    (sound) =>
      deviceWith(sound, { createComputePipelineAsync: () => Promise.reject(new Error('the compiler crashed')) }),
    'the compiler crashed',
  ],
  'hangs in its compiler': [
    (sound) => impatient(deviceWith(sound, { createComputePipelineAsync: never })),
    'gave no answer in 0.3 s',
  ],
  'hangs in a readback': [
    (sound) => impatient(withBuffers(sound, () => ({ mapAsync: never }))),
    'gave no answer in 0.3 s',
  ],
};

const cases: Case[] = [
  ...Object.entries(JOBS).map<Case>(([job, run]) => ({
    name: `before ${job}, it catches a device that skips any one of the shaders`,
    async run({ device }) {
      const shaders = new Set<string>();
      await run(on(watchingDispatches(device as GPUDevice, (shader) => !!shaders.add(shader))));
      expect(shaders.size).to.be.above(0);
      for (const skipped of shaders) {
        const faulty = watchingDispatches(device as GPUDevice, (shader) => shader !== skipped);
        const error = await failureOf(() => run(on(faulty))).catch(() => `no error without ${skipped}`);
        expect(String(error), skipped).to.include('failed its self-test');
      }
    },
  })),
  ...Object.entries(FAULTS).map<Case>(([fault, [make, mention]]) => ({
    name: `on a device that ${fault}, 'webgpu' fails clearly, and 'auto' uses the CPU and says why`,
    async run(context) {
      const device = await make(context.device as GPUDevice);
      const { coefficients, diagnostics } = await fitLinear(LARGE.x, LARGE.y, { device, ...loosely });
      expectClose(coefficients, [2, -1], 1e-6);
      expect(diagnostics.fallback).to.include(mention);
      await expectError(() => JOBS['a fit in f32'](on(device)), 'GPU_ERROR', mention, "backend: 'cpu'");
    },
  })),
  {
    name: 'a sound device passes it with every link, to twelve digits',
    async run({ device }) {
      const check = gramCheck(await gpuContext(device), 'i64', { width: 6 } as Design);
      for (const step of LINKS) {
        const design = miniature({ type: 'Float32Array', targets: true, weights: true, step }, check.width);
        expect(await check.run(design, new Job({})), step).to.equal(undefined);
      }
    },
  },
  {
    name: 'it catches a dot product that takes signed bytes for unsigned ones',
    async run({ device }) {
      const faulty = miscompiling(
        device as GPUDevice,
        'gram-exact',
        /dot4I8Packed\(left,(right\.w)\)/,
        'i32(dot4U8Packed(left,$1))',
      );
      await expectError(() => JOBS['a PCA of bytes'](on(faulty)), 'GPU_ERROR', 'gets its i8 sums wrong');
    },
  },
  {
    name: 'it catches a device that drops the factors of a product basis',
    async run({ device }) {
      const faulty = miscompiling(device as GPUDevice, 'fixed-point', /times\(product,value\)/, 'value');
      const basis = product([{ columns: 0 }, { columns: 1 }]);
      await expectError(() => fitLinear(x, y, { ...on(faulty), basis }), 'GPU_ERROR', 'sums wrong');
    },
  },
  {
    name: 'a device that is lost during it is reported as lost',
    async run({ newDevice }) {
      const device = await newDevice();
      const dying = deviceWith(device, {
        createShaderModule(descriptor) {
          device.destroy();
          return device.createShaderModule(descriptor);
        },
      });
      await expectError(() => JOBS['a fit in f32'](on(dying)), 'DEVICE_LOST');
    },
  },
  {
    name: 'a fault that the device reports itself is not held against it',
    async run(context) {
      const sound = context.device as GPUDevice;
      let full = true;
      const device = deviceWith(sound, {
        createComputePipelineAsync: (descriptor) =>
          full ? Promise.reject(new Error('out of memory')) : sound.createComputePipelineAsync(descriptor),
      });
      await expectError(() => fitLinear(x, y, on(device)), 'GPU_ERROR', 'out of memory');
      full = false;
      expectClose((await fitLinear(x, y, { ...on(device), ...loosely })).coefficients, [2, -1], 1e-4);
    },
  },
  {
    name: 'an abort ends the wait for it, and does not spoil it for a call that shares it',
    async run(context) {
      const controller = new AbortController();
      const device = watchingDispatches(context.device as GPUDevice, () => {
        controller.abort(new Error('Cancelled.'));
        return true;
      });
      const options = { ...on(device), ...loosely };
      const [aborted, model] = await Promise.all([
        failureOf(() => fitLinear(x, y, { ...options, signal: controller.signal })),
        fitLinear(x, y, options),
      ]);
      expect(aborted).to.equal(controller.signal.reason);
      expectClose(model.coefficients, [2, -1], 1e-4);
    },
  },
  {
    name: 'it runs once for concurrent and later calls, on no kernel but theirs, and times nothing for a small job',
    async run(context) {
      const shaders: string[] = [];
      const device = watchingDispatches(context.device as GPUDevice, (shader) => shaders.push(shader) > 0);
      const call = () => JOBS['a fit in f32'](on(device));
      await Promise.all([call(), call()]);
      await call();
      expect(shaders.filter((shader) => shader.startsWith('gram'))).to.eql(range(4, () => 'gram-f32'));
      expect(shaders).to.not.include.members(['product']).and.not.include('rates');
    },
  },
  {
    name: 'a device that finishes a readback only when it is sent more work, as in Firefox, is not left waiting',
    async run(context) {
      const sound = context.device as GPUDevice;
      const waiting: (() => void)[] = [];
      const submit: GPUQueue['submit'] = (commands) => {
        for (const wake of waiting.splice(0)) wake();
        return sound.queue.submit(commands);
      };
      const device = withBuffers(withQueue(sound, { submit }), (buffer) => {
        const map = buffer.mapAsync.bind(buffer);
        return { mapAsync: (...range) => map(...range).then(() => new Promise((wake) => waiting.push(wake as never))) };
      });
      expectClose((await fitLinear(x, y, on(device))).coefficients, [2, -1], 1e-6);
    },
  },
  {
    name: 'a slow compiler is waited for, as long as it gets on',
    async run(context) {
      const sound = context.device as GPUDevice;
      const call = (device: GPUDevice) => fitLinear(x, y, on(device));
      // This leaves no real compiling to the slow one.
      await call(deviceWith(sound));
      let queue: Promise<unknown> = Promise.resolve();
      const device = deviceWith(sound, {
        createComputePipelineAsync(descriptor) {
          queue = queue.then(() => new Promise((resolve) => setTimeout(resolve, 250)));
          return queue.then(() => sound.createComputePipelineAsync(descriptor));
        },
      });
      (await gpuContext(device)).patienceMs = 1000;
      expectClose((await call(device)).coefficients, [2, -1], 1e-6);
    },
  },
  {
    name: 'a device that hangs while it is timed is not used',
    async run(context) {
      const device = await impatient(withQueue(context.device as GPUDevice, { onSubmittedWorkDone: never }));
      await expectError(async () => ratesOf(await gpuContext(device)), 'GPU_ERROR', 'gave no answer');
      await expectError(() => JOBS['a fit in f32'](on(device)), 'GPU_ERROR', 'gave no answer');
    },
  },
  {
    name: 'a large job has the device timed first, and is cut into submissions by what is found',
    async run(context) {
      const [rows, cols] = [20_000, 200];
      const wide = { data: new Float32Array(rows * cols).map((_, at) => at % 11), rows, cols };
      const controller = new AbortController();
      const onProgress = () => controller.abort();
      let [timed, slices] = [false, 0];
      // Once it has been timed it runs nothing more, since only the cuts are of interest.
      const device = watchingDispatches(context.device as GPUDevice, (shader) => {
        timed ||= shader === 'rates';
        slices += Number(timed && shader === 'gram-f32');
        return !timed || shader === 'rates';
      });
      const options = {
        ...on(device),
        ...loosely,
        solver: 'covariance',
        onProgress,
        signal: controller.signal,
      } as const;
      expect(await failureOf(() => fitPca(wide, options))).to.equal(controller.signal.reason);
      const { f32, integer } = await ratesOf(await gpuContext(device));
      const peakMs = (rows * cols * cols) / 2 / Math.min(f32, integer);
      expect(slices).to.be.at.least(Math.max(1, Math.min(peakMs / 20, 20)));
    },
  },
];

export const probeCases = cases.map((each): Case => ({ ...each, backends: ['webgpu'] }));
