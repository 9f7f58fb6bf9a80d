import { expect } from 'chai';
import {
  fitGroups,
  fitLinear,
  fitPca,
  gaussian,
  type LinearModel,
  polynomial,
  predictInto,
  type Resident,
  transformInto,
  upload,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { linspace, range, toMatrix } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectNoFallback } from '../support/expect.ts';
import { expectLinearContract, termsOf, toBasis } from '../support/linear.ts';
import { curveProblem, evenGaussians, randomProblem, randomWeights } from '../support/problems.ts';
import { traffic } from '../support/traffic.ts';
import { PLANE, planeRow } from './stream-data.ts';

const [MAP_READ, COPY_SRC, COPY_DST] = [1, 4, 8];

function bufferOf(device: GPUDevice, values: number[]): GPUBuffer {
  const buffer = device.createBuffer({ size: values.length * 4, usage: COPY_SRC | COPY_DST });
  device.queue.writeBuffer(buffer, 0, Float32Array.from(values));
  return buffer;
}

async function valuesOf(device: GPUDevice, buffer: GPUBuffer): Promise<Float32Array> {
  const staging = device.createBuffer({ size: buffer.size, usage: MAP_READ | COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(MAP_READ);
  return new Float32Array(staging.getMappedRange().slice(0));
}

const ROWS = 20_000;

export const residentCases: Case[] = [
  {
    name: 'fits meet the contract, whatever the offsets, scales, weights and basis',
    async run(context) {
      const { options, backend } = context;
      const plain = randomProblem(700, 5, 30);
      const units = [1, 1e-90, 1e90, 1000, -3];
      const shifted = plain.x.map((row) => row.map((value, j) => value * units[j] + (j === 3 ? 1.7e12 : 0)));
      const weights = randomWeights(700).map((weight, k) => (k % 9 ? weight * 1e-30 * (k % 5 || 1e-9) : 0));
      const problems = [
        plain,
        { ...plain, x: shifted, weights },
        { ...curveProblem(700, evenGaussians(9)), weights },
        curveProblem(700, { kind: 'polynomial', degree: 5 }),
      ];
      for (const problem of problems) {
        const [x, y] = [await upload(toMatrix(problem.x), options), await upload(problem.y, options)];
        expect(x.location).to.equal(backend === 'cpu' ? 'host' : 'gpu');
        const resident = problem.weights && (await upload(problem.weights, options));
        const model = await fitLinear(x, y, { ...options, weights: resident, basis: toBasis(problem.basis) });
        expectNoFallback(context, model.diagnostics);
        await expectLinearContract(context, problem, model);
        for (const each of [x, y, resident]) each?.dispose();
      }
    },
  },
  {
    name: 'another target, basis, mask or solver uploads nothing more',
    backends: ['webgpu'],
    async run(context) {
      const { options } = context;
      const device = options.device as GPUDevice;
      const rows = range(ROWS, (k) => {
        const [a, b, y] = planeRow(k);
        const kind = k & 2 ? 'even' : 'odd';
        const gappy = k % 100 < 2 ? null : y + (kind === 'odd' ? 7 : 0);
        return { a, b, y, kind, gappy, curve: a * a + (k & 1 ? 1e4 : -1e4), early: k < 3000, spoilt: k < 3000 ? y : 0 };
      });
      const data = await upload(rows, options);
      const features = ['a', 'b'];
      const bytes = await traffic(device, async () => {
        const fits = [
          [{ target: 'y', features }, PLANE, ROWS],
          [{ target: 'spoilt', features, weights: 'early' }, PLANE, 3000],
          [{ target: 'gappy', features: [...features, 'kind'], missing: 'drop' }, [...PLANE, 7], 0.98 * ROWS],
        ] as const;
        for (const [settings, terms, count] of fits) {
          const model = await fitLinear(data, { ...options, ...settings });
          expectDigits([model.count, ...model.coefficients], [count, ...terms.slice(1)], 6);
          expectNoFallback(context, model.diagnostics);
        }
        const curve = { ...options, target: 'curve', features: ['a'] };
        expectDigits((await fitLinear(data, { ...curve, basis: polynomial({ degree: 2 }) })).coefficients[1], 1, 6);
        await fitLinear(data, { ...curve, basis: gaussian({ centers: linspace(0, 1000, 4), width: 300 }) });
        const pca = await fitPca(data, { ...options, features, components: 1, solver: 'subspace', tolerance: 1e-4 });
        expectDigits(pca.explainedVariance, (1000 ** 2 - 1) / 12, 3);
        expectNoFallback(context, pca.diagnostics);
      });
      expect(bytes, 'bytes, where one column has 4 a row').to.be.within(1, 2 * ROWS);
      await expectError(
        () => fitLinear(data, { ...options, target: 'gappy', features }),
        'NON_FINITE',
        'Row 0',
        'gappy',
      );
    },
  },
  {
    name: "the caller's buffers are fitted, predicted into and transformed into without a trip through the host",
    backends: ['webgpu'],
    async run(context) {
      const { options } = context;
      const device = options.device as GPUDevice;
      const rows = range(ROWS, planeRow);
      const points = bufferOf(device, [-1, ...rows.flatMap((row) => row.slice(0, 2))]);
      const [targets, output] = [
        bufferOf(
          device,
          rows.map((row) => row[2]),
        ),
        bufferOf(
          device,
          range(ROWS + 1, () => 9),
        ),
      ];
      let x!: Resident<'matrix'>;
      let model!: LinearModel;
      const bytes = await traffic(device, async () => {
        x = await upload({ buffer: points, rows: ROWS, cols: 2, offset: 4 }, options);
        model = await fitLinear(x, await upload({ buffer: targets, rows: ROWS }, options), options);
        expectDigits(model.coefficients, PLANE.slice(1), 6);
        const onDiagnostics = (diagnostics: { backend: string }) => expectNoFallback(context, diagnostics);
        await predictInto(model, x, output, { offset: 4, onDiagnostics });
        const pca = await fitPca(x, { ...options, components: 1 });
        await transformInto(pca, x, targets, { onDiagnostics });
      });
      expect(bytes, 'bytes, where one column has 4 a row').to.be.within(1, 2 * ROWS);

      expectClose(await valuesOf(device, output), [9, ...rows.map(([a, b]) => 2 + 3 * a - 5 * b)]);
      expectClose(
        await valuesOf(device, targets),
        rows.map(([a]) => a - 499.5),
        1e-5,
      );
      expectDigits(
        (
          await fitLinear(
            x,
            rows.map((row) => row[2]),
            { backend: 'cpu' },
          )
        ).coefficients,
        PLANE.slice(1),
        9,
      );
      await predictInto(model, [[1, 2000]], output, { device, tolerance: 1e-9 });
      expectClose((await valuesOf(device, output))[0], -9995);
    },
  },
  {
    name: 'bad buffers are refused by cause',
    backends: ['webgpu'],
    async run({ options }) {
      const device = options.device as GPUDevice;
      const buffer = bufferOf(device, [0, 1, Number.NaN, 3]);
      const x = await upload({ buffer, rows: 4 }, options);
      await expectError(() => fitLinear(x, [1, 3, 0, 7], options), 'NON_FINITE', 'x[2]');
      const model = await fitLinear(x, [1, 3, 0, 7], { ...options, missing: 'drop' });
      expectClose(termsOf(model), [1, 2]);
      await expectError(() => upload({ buffer, rows: 5 }, options), 'SHAPE', '20 bytes');
      await expectError(() => upload({ buffer, rows: 4 }), 'INVALID_OPTION', 'device');
      const readOnly = device.createBuffer({ size: 16, usage: COPY_SRC });
      await expectError(() => predictInto(model, [1], readOnly, { device }), 'SHAPE', 'COPY_DST');
    },
  },
  {
    name: 'rows are a copy, stay on the host if too large, and are gone once disposed',
    async run({ options }) {
      const table = { x: Float64Array.of(0, 1, 2), y: [1, 3, 5], note: [{}, {}, {}] };
      const settings = { ...options, target: 'y', features: ['x'] };
      for (const maxBytes of [1, undefined]) {
        const data = await upload(table, { ...options, maxBytes });
        if (maxBytes) expect(data.location).to.equal('host');
        table.x.reverse();
        expectClose(termsOf(await fitLinear(data, settings)), [1, 2]);
        table.x.reverse();
        (data as never as Record<symbol, () => void>)[Symbol.dispose ?? Symbol.for('Symbol.dispose')]();
        await expectError(() => fitLinear(data, settings), 'DISPOSED');
      }
    },
  },
  {
    name: 'a mask that hides outliers, or the ends of x, leaves the fit on the device',
    async run(context) {
      const { x, y } = curveProblem(400, { kind: 'identity' });
      const weights = x.map((_, k) => Number(k > 0 && k < 300));
      [x[0], y[0]] = [[1e30], -1e20];
      const data = await upload(x, context.options);
      for (const basis of [undefined, { kind: 'polynomial', degree: 3 } as const, evenGaussians(5)]) {
        const model = await fitLinear(data, y, { ...context.options, weights, basis: toBasis(basis) });
        expectNoFallback(context, model.diagnostics);
        await expectLinearContract(context, { x: x.slice(1, 300), y: y.slice(1, 300), basis }, model);
      }
      data.dispose();
    },
  },
  {
    name: 'booleans and 64-bit integers stay apart as levels and keys',
    async run({ options }) {
      const id = BigInt64Array.of(0n, 0n, 1n, 1n).map((last) => 2n ** 60n + last);
      const data = await upload({ id, on: [true, false, true, false], y: [3, 1, 8, 6] }, options);
      const model = await fitLinear(data, { ...options, target: 'y', categories: ['id', 'on'] });
      expect(model.featureNames).to.deep.equal([`id=${id[2]}`, 'on=true']);
      expectClose(termsOf(model), [1, 5, 2]);
      const { groups } = await fitGroups(data, { ...options, target: 'y', groupBy: 'id' });
      expect(groups.map(({ key }) => key)).to.deep.equal([`${id[0]}`, `${id[2]}`]);
      data.dispose();
    },
  },
  {
    name: 'a fit that has begun to read its rows outlives their disposal, and then frees them',
    backends: ['webgpu'],
    async run(context) {
      const device = context.options.device as GPUDevice;
      const rows = range(1000, planeRow);
      const data = await upload(
        rows.map(([a, b]) => [a, b]),
        context.options,
      );
      const buffers: GPUBuffer = Object.getPrototypeOf(bufferOf(device, [0]));
      const [{ createCommandEncoder }, { destroy }] = [device, buffers];
      let [encoders, freed] = [0, 0];
      buffers.destroy = function () {
        freed++;
        return destroy.call(this);
      };
      const y = rows.map((row) => row[2]);
      // The first submission only clears the sums. The second reads the rows.
      device.createCommandEncoder = () => {
        if (++encoders === 2) data.dispose();
        return createCommandEncoder.call(device);
      };
      const model = await fitLinear(data, y, context.options).finally(() => {
        [device.createCommandEncoder, buffers.destroy] = [createCommandEncoder, destroy];
      });
      expectNoFallback(context, model.diagnostics);
      expectClose(model.coefficients, PLANE.slice(1));
      expect(data.location).to.equal('host');
      expect(freed, 'buffers destroyed').to.be.at.least(1);
    },
  },
  {
    name: 'rows outlive the loss of their device',
    backends: ['webgpu'],
    async run({ newDevice }) {
      const device = await newDevice();
      const data = await upload({ x: [0, 1, 2], y: [1, 3, 5] }, { device });
      device.destroy();
      await device.lost;
      expect(data.location).to.equal('host');
      expectClose(termsOf(await fitLinear(data, { target: 'y' })), [1, 2]);
    },
  },
];
