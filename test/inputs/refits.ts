// What a call sends to the device once its rows are there, and what it finds.
import { expect } from 'chai';
import {
  type Basis,
  bspline,
  custom,
  type Diagnostics,
  fitGroups,
  fitLinear,
  fitRidgeCV,
  fourier,
  join,
  type LinearModel,
  polynomial,
  predictInto,
  upload,
} from 'gramian';
import { expectBasisContract, sample, timestamp, unit } from '../bases/support.ts';
import type { Case, Context } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectNoFallback } from '../support/expect.ts';
import { traffic, withBindingsOf } from '../support/traffic.ts';

const COPY_DST = 8;
const DAY = 86_400_000;
/** Each distinct row comes this often, which changes no coefficient and keeps the exact solution cheap. */
const REPEATS = 100;
const DISTINCT = 101;
const ROWS = REPEATS * DISTINCT;

function table() {
  const { x, y } = sample(DISTINCT, unit, timestamp, (value) => Math.floor(3 * value));
  const rows = range(ROWS, (k) => {
    const [a, time, level] = x[k % DISTINCT];
    return { a, time, shop: 'pqr'[level], y: y[k % DISTINCT] };
  });
  const valuesOf = (features: string[]) =>
    x.map(([a, time, level]) =>
      features.flatMap((name) => ({ a, time })[name] ?? [Number(level === 1), Number(level === 2)]),
    );
  return { rows, y, valuesOf };
}

const bases: [features: string[], Basis][] = [
  [['time'], bspline({ count: 6 })],
  [['time'], fourier({ period: DAY, harmonics: 3 })],
  [['a', 'time'], polynomial({ degree: 3 })],
  [['a', 'time', 'shop'], bspline({ count: 4, degree: 2 })],
  [
    ['a', 'time', 'shop'],
    join([
      { columns: 'time', basis: fourier({ period: DAY }) },
      { columns: 'a', basis: bspline({ count: 4 }) },
      { columns: 'time' },
      { columns: 'shop' },
    ]),
  ],
];

async function bytesOf<Result>({ device }: Context, work: () => Promise<Result>): Promise<[number, Result]> {
  let result!: Result;
  const bytes = await traffic(device as GPUDevice, async () => {
    result = await work();
  });
  return [bytes, result];
}

const cases: Case[] = [
  {
    name: 'every built-in basis is fitted and predicted with no upload',
    async run(context) {
      const { rows, y, valuesOf } = table();
      const data = await upload(rows, context.options);
      const output = (context.device as GPUDevice).createBuffer({ size: 4 * ROWS, usage: COPY_DST });
      for (const [features, basis] of bases) {
        const settings = { ...context.options, target: 'y', features, basis };
        const [bytes, model] = await bytesOf(context, () => fitLinear(data, settings));
        expect(bytes, `bytes for ${basis.kind}, where one column has 4 a row`).to.be.within(1, 2 * ROWS);
        expectNoFallback(context, model.diagnostics);
        const once = {
          ...model,
          residualSumOfSquares: Number(model.residualSumOfSquares) / REPEATS,
          predict: (_: unknown, options: object) => model.predict(rows.slice(0, DISTINCT), options),
        } as LinearModel;
        await expectBasisContract(context, { x: valuesOf(features), y, basis }, once);

        const onDiagnostics = (diagnostics: Diagnostics) => expectNoFallback(context, diagnostics);
        const applying = { ...context.options, tolerance: 1e-5, onDiagnostics };
        const [crossed, predictions] = await bytesOf(context, () => model.predict(data, applying));
        expect(crossed, 'bytes, of which 8 a row come back').to.be.within(8 * ROWS, 9 * ROWS);
        const [sent] = await bytesOf(context, () =>
          predictInto(model, data, output, { tolerance: 1e-5, onDiagnostics }),
        );
        expect(sent, 'bytes for predictInto').to.be.within(1, ROWS);
        expectClose(
          predictions.slice(-DISTINCT),
          await model.predict(rows.slice(0, DISTINCT), { backend: 'cpu' }),
          1e-5,
        );
      }
      data.dispose();
    },
  },
  {
    name: 'rows that are not resident send x and not its functions, unless those are custom',
    async run(context) {
      const { x, y } = sample(2000, unit);
      const sent = async (basis: Basis) => {
        const [bytes, model] = await bytesOf(context, () => fitLinear(x, y, { ...context.options, basis }));
        expectNoFallback(context, model.diagnostics);
        return bytes / x.length / model.diagnostics.passes;
      };
      const evaluate = ([value]: Float64Array) => range(20, (k) => Math.cos(Math.PI * (k + 1) * value));
      expect(await sent(custom({ name: 'cosines', outputs: 20, evaluate }))).to.be.above(4 * 20);
      expect(await sent(fourier({ period: 1, harmonics: 10 }))).to.be.below(2.5 * 20);
      expect(await sent(bspline({ count: 20, degree: 1 }))).to.be.below(2.5 * 20);
    },
  },
  {
    name: 'x past the reach of the device is reduced by the host, and the fit stays on the GPU',
    async run(context) {
      const problem = { ...sample(101, (value) => 1e30 * value), basis: fourier({ period: 0.7, harmonics: 2 }) };
      const data = await upload(problem.x, context.options);
      const model = await fitLinear(data, problem.y, { ...context.options, basis: problem.basis });
      expectNoFallback(context, model.diagnostics);
      await expectBasisContract(context, problem, model);
      data.dispose();
    },
  },
  {
    name: 'shuffled and labelled folds send only their row numbers, across segments and blocks',
    run: (context) =>
      withBindingsOf(context.device, 2 ** 16, async () => {
        const rows = table().rows.map((row, k) => ({ ...row, y: k % 50 ? row.y + k / ROWS : null, weight: k % 7 }));
        const data = await upload(rows, context.options);
        const common = { target: 'y', features: ['a', 'shop'], missing: 'drop', alphas: [1000, 1] } as const;
        const weights = rows.map(({ weight }) => weight);
        for (const [folds, bytesARow] of [
          [{ folds: 3, shuffle: true, weights: 'weight' }, 4],
          [{ folds: range(ROWS, (k) => (k * k) % 3), weights }, 12],
        ] as const) {
          const [bytes, found] = await bytesOf(context, () =>
            fitRidgeCV(data, { ...context.options, ...common, ...folds }),
          );
          const { diagnostics } = found.model;
          expectNoFallback(context, diagnostics);
          expect(bytes / ROWS / diagnostics.passes, 'bytes a row').to.be.within(bytesARow, bytesARow + 2);
          const wanted = await fitRidgeCV(rows, { backend: 'cpu', ...common, ...folds });
          expectClose(found.foldErrors?.data ?? [], wanted.foldErrors?.data ?? [0]);
          expectClose(found.model.coefficients, wanted.model.coefficients);
        }
        data.dispose();
      }),
  },
  {
    name: 'a group that lies together, and is large, has its polynomial evaluated on its own range',
    async run(context) {
      const x = Float64Array.from(range(40_000, (k) => (k < 39_990 ? Math.cos(k) : 1e6 + k)));
      const key = x.map((value) => Number(value > 1));
      const data = await upload(
        { x, key, y: x.map((value, k) => 2 * value + (k & 1 ? 0.01 : -0.01)) },
        context.options,
      );
      const settings = {
        ...context.options,
        target: 'y',
        groupBy: 'key',
        basis: polynomial({ degree: 19 }),
        tolerance: 1e-3,
      };
      const [bytes, fits] = await bytesOf(context, () => fitGroups(data, settings));
      expect(bytes, 'bytes, where one column has 8 a row').to.be.within(1, 2 * x.length);
      expectNoFallback(context, fits.get(0).diagnostics);
      expectClose(await fits.get(0).predict({ x: [0.25, -0.5] }), [0.5, -1], 1e-3);
      data.dispose();
    },
  },
];

export const refitCases = cases.map<Case>((each) => ({ ...each, backends: ['webgpu'] }));
