import { expect } from 'chai';
import { fitLinear, fitPca, type Progress } from 'gramian';
import { range, toMatrix } from '../support/arrays.ts';
import { expectClose, expectError, expectNoFallback, failureOf } from '../support/expect.ts';
import { checkedFit } from '../support/linear.ts';
import { checkedPca, SOLVERS } from '../support/pca.ts';
import { curveProblem, evenGaussians, randomProblem, randomWeights, separatedRows } from '../support/problems.ts';
import { withBindingsOf } from '../support/traffic.ts';
import type { Case } from './case.ts';

/** Enough rows to take some time. A loose tolerance keeps it quick on a software adapter. */
function largeFit(onGpu: boolean) {
  const [rows, cols] = [onGpu ? 120_000 : 1_500_000, 4];
  const data = new Float32Array(rows * cols).map((_, i) => Math.sin(i * (1 + (i % cols))));
  const y = new Float32Array(rows).map((_, k) => data[k * cols] - 2 * data[k * cols + 3] + Math.sin(0.7 * k));
  return { x: { data, rows, cols }, y, coefficients: [1, 0, 0, -2], tolerance: 1e-3 };
}

const inBlocks = <Result>(device: GPUDevice | undefined, work: () => Promise<Result>) =>
  withBindingsOf(device, 2 ** 18, work);

export const lifecycleCases: Case[] = [
  {
    name: 'inputs are never modified',
    async run({ options }) {
      const problem = randomProblem(101, 4);
      const inputs = {
        x: toMatrix(problem.x),
        y: Float64Array.from(problem.y),
        weights: Float64Array.from(randomWeights(101)),
      };
      const before = structuredClone(inputs);
      const { x, y, weights } = inputs;
      await (await fitLinear(x, y, { ...options, weights })).predict(x, options);
      for (const solver of SOLVERS) {
        const pca = await fitPca(x, { ...options, solver, weights, scale: true, whiten: true, tolerance: 1e-3 });
        await pca.transform(x, options);
        await pca.inverseTransform(x, options);
      }
      expect(inputs).to.deep.equal(before);
    },
  },
  {
    name: 'fits that run at the same time do not disturb each other',
    async run(context) {
      await Promise.all([
        ...range(4, (k) => checkedFit(context, randomProblem(3000 + k, 2 + 3 * k))),
        checkedFit(context, curveProblem(1001, evenGaussians(8))),
        ...SOLVERS.map((solver, k) => checkedPca(context, { x: separatedRows(301, 5 + k) }, { solver, components: 2 })),
      ]);
    },
  },
  {
    name: 'a signal that is already aborted rejects with its reason',
    async run({ options }) {
      const signal = AbortSignal.abort(new Error('Cancelled.'));
      const { x, y } = randomProblem(10, 2);
      const model = await fitLinear(x, y, options);
      expect(await failureOf(() => fitLinear(x, y, { ...options, signal }))).to.equal(signal.reason);
      expect(await failureOf(() => fitPca(x, { ...options, signal }))).to.equal(signal.reason);
      expect(await failureOf(() => model.predict(x, { ...options, signal }))).to.equal(signal.reason);
    },
  },
  {
    name: 'a fit or an iteration stops when aborted midway, and the next one works',
    async run(context) {
      const { x, y, tolerance } = largeFit(!!context.device);
      for (const phase of ['rows', 'iterate']) {
        const controller = new AbortController();
        const options = {
          ...context.options,
          signal: controller.signal,
          onProgress: (event: Progress) => event.phase === phase && controller.abort(new Error('Cancelled.')),
        };
        const error = await failureOf(() =>
          phase === 'rows'
            ? inBlocks(context.device, () => fitLinear(x, y, { ...options, tolerance }))
            : fitPca(separatedRows(101, 5), { ...options, solver: 'gradient' }),
        );
        expect(error).to.equal(controller.signal.reason);
        await checkedFit(context, randomProblem(101, 4));
      }
    },
  },
  {
    name: 'progress rises to the number of rows',
    async run({ options, device }) {
      const { x, y, coefficients, tolerance } = largeFit(!!device);
      const events: Progress[] = [];
      const model = await inBlocks(device, () =>
        fitLinear(x, y, { ...options, tolerance, onProgress: (event) => events.push(event) }),
      );
      expectClose(model.coefficients, coefficients, tolerance);
      const counts = events.flatMap((event) => (event.phase === 'rows' ? [event.rows] : []));
      expect(counts).to.deep.equal([...counts].sort((a, b) => a - b));
      expect(events.at(-1)).to.deep.equal({ phase: 'rows', rows: x.rows, total: x.rows });
    },
  },
  {
    name: "'auto' keeps a small job on the CPU, even when lent a device",
    async run({ device }) {
      const { diagnostics } = await fitLinear([1, 2, 3], [2, 4, 7], { device });
      expect(diagnostics.backend).to.equal('cpu');
      expect(diagnostics.fallback).to.equal(undefined);
    },
  },
  {
    name: "'auto' finishes on the CPU when the device is lost between blocks, and says so",
    backends: ['webgpu'],
    async run({ newDevice }) {
      const { x, y, coefficients, tolerance } = largeFit(true);
      const device = await newDevice();
      const model = await inBlocks(device, () =>
        fitLinear(x, y, { device, tolerance, onProgress: () => device.destroy() }),
      );
      expectClose(model.coefficients, coefficients, tolerance);
      expect(model.count).to.equal(x.rows);
      expect(model.diagnostics.fallback).to.match(/lost/i);
    },
  },
  {
    name: "'webgpu' fails clearly when the device is lost between blocks, and the next call works",
    backends: ['webgpu'],
    async run(context) {
      const { x, y, tolerance } = largeFit(true);
      const device = await context.newDevice();
      const options = { backend: 'webgpu', device, tolerance } as const;
      await expectError(
        () => inBlocks(device, () => fitLinear(x, y, { ...options, onProgress: () => device.destroy() })),
        'DEVICE_LOST',
      );
      // A lost device reads back zeros without complaint, which must not pass for an answer.
      await expectError(() => fitLinear([1, 2, 3], [2, 4, 7], options), 'DEVICE_LOST');
      expectNoFallback(context, (await checkedFit(context, randomProblem(101, 4))).diagnostics);
    },
  },
];
