import { expect } from 'chai';
import {
  accumulate,
  fitLinear,
  fitPca,
  type GaussianBasis,
  gaussian,
  join,
  mergeMoments,
  type Progress,
  polynomial,
  predictBatches,
  solveLinear,
  transformBatches,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import {
  expectClose,
  expectDigits,
  expectError,
  expectNoFallback,
  expectWithin,
  failureOf,
} from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { batchesOf, each, LONG, PLANE, planeRow } from './stream-data.ts';

/** Two columns that are equal but for a small wobble, which the first chunk hides if `wobble` fades. */
function collinearRow(wobble: (pair: number) => number, growth: (pair: number) => number) {
  return (k: number) => {
    const pair = k >> 1;
    const a = ((pair * 7) % 1001) * growth(pair);
    const b = a + (pair % 3) * wobble(pair);
    return [a, b, 2 + 3 * a - 5 * b + (k & 1 ? 256 : -256)];
  };
}
const hardensLate = collinearRow(
  () => 8,
  (pair) => (pair < LONG / 2 - 10_000 ? 1 : 2 ** 20),
);

export const streamCases: Case[] = [
  {
    name: 'a long stream gives the exact fit in one pass, and counts every row',
    async run(context) {
      const seen: number[] = [];
      const onProgress = (progress: Progress) => progress.phase === 'rows' && seen.push(progress.rows);
      const model = await fitLinear(batchesOf(LONG, 9001, planeRow), { ...context.options, onProgress });
      expectDigits(termsOf(model), PLANE, 6);
      expectDigits(model.residualSumOfSquares, LONG, 6);
      expect([model.count, model.diagnostics.passes, seen.at(-1)]).to.deep.equal([LONG, 1, LONG]);
      expectNoFallback(context, model.diagnostics);
    },
  },
  {
    name: 'the size of the batches changes no bit of the result',
    backends: ['cpu'],
    async run({ options }) {
      const [one, ...others] = await Promise.all(
        [7, 65_536, LONG].map((size) => fitLinear(batchesOf(LONG, size, planeRow), options)),
      );
      for (const other of others) expect(termsOf(other)).to.deep.equal(termsOf(one));
    },
  },
  {
    name: 'batches in float32 cost those that follow them no digit',
    async run({ options }) {
      // Float32 holds the first two, and would make 2²⁴ of the others.
      const batch = (values: ArrayLike<number>) => ({ x: values as number[], y: values as number[] });
      const narrow = batch(Float32Array.of(2 ** 24 - 1, 2 ** 24 - 2));
      const later = [2 ** 24 + 0.25, 2 ** 24 + 0.75];
      for (const wide of [later, Float64Array.from(later)]) {
        const { mean } = await accumulate(each(narrow, batch(wide), narrow), options);
        expectWithin(mean.hi, [2 ** 24 - 5 / 6, 2 ** 24 - 5 / 6], 1e-6);
      }
    },
  },
  {
    name: 'generators, ReadableStreams and functions are all streams, of any kind of batch',
    async run({ options }) {
      const objects = [[{ x: 0, y: 1 }], [], [1, 2].map((x) => ({ x, y: 1 + 2 * x }))];
      const readable = new ReadableStream({
        start(controller) {
          for (const batch of objects) controller.enqueue(batch);
          controller.close();
        },
      });
      const weighted = { x: [0, 1, 2], y: [1, 3, 99], weights: [1, 2, 0] };
      const models = [
        await fitLinear(readable, { ...options, target: 'y' }),
        await fitLinear(async () => objects, { ...options, target: 'y' }),
        await fitLinear(each({ x: [0], y: [1] }, { x: [1, 2], y: [3, 5] }), { ...options, target: 'y' }),
        await fitLinear(each(weighted), options),
        await fitLinear([weighted].values() as never, options),
      ];
      for (const model of models) expectClose(termsOf(model), [1, 2]);
      expect(models[2].featureNames).to.deep.equal(['x']);
    },
  },
  {
    name: 'batches whose y has columns fit several targets',
    backends: ['cpu'],
    async run({ options }) {
      const batches = range(3, (k) => ({ x: [k], y: [[1 + 2 * k, 3 - k]] }));
      const { intercept, coefficients } = await fitLinear(each(...batches), options);
      expectClose([...intercept, ...coefficients.data], [1, 3, 2, -1]);
    },
  },
  {
    name: 'a polynomial follows a range that keeps growing',
    async run(context) {
      const rowAt = (k: number) => [k >> 1, 5 - 1000 * (k >> 1) + (k >> 1) ** 2 / 64 + (k & 1 ? 1e5 : -1e5)];
      const basis = polynomial({ degree: 2 });
      const model = await fitLinear(batchesOf(280_000, 50_000, rowAt), { ...context.options, basis });
      expectDigits(model.coefficients, [-1000, 1 / 64], 6);
      expectNoFallback(context, model.diagnostics);
    },
  },
  {
    name: 'a stream that is ill-conditioned from the start is read once, in enough precision',
    async run({ options }) {
      const rowAt = collinearRow(
        () => 2 ** -12,
        () => 1,
      );
      const model = await fitLinear(batchesOf(LONG, 50_000, rowAt), options);
      expectDigits(model.coefficients, [3, -5], 6);
      expect(model.diagnostics.passes).to.equal(1);
    },
  },
  {
    name: 'a stream that turns hard late is read again if it can be, and otherwise gives its fitted values alone',
    backends: ['cpu'],
    async run({ options }) {
      const open = () => batchesOf(LONG, 50_000, hardensLate);
      const model = await fitLinear(open, options);
      expectDigits(model.coefficients, [3, -5], 6);
      expect(model.diagnostics.passes).to.be.above(1);
      const once = await fitLinear(open(), options);
      expect(once.diagnostics).to.deep.include({ covers: 'fitted values', dependentColumns: [1] });
      expectDigits(await once.predict([[2 ** 29, 2 ** 29]]), [-(2 ** 30)], 6);
      const spent = open();
      await expectError(() => fitLinear(() => spent, options), 'STREAM', `${LONG} rows`);
    },
  },
  {
    name: 'levels that first appear late, the reference among them, are fitted as if they were there from the start',
    async run(context) {
      const effects: Record<string, number> = { b: 10, c: 30, a: -7 };
      const batch = (kind: string, rows: number) => {
        const t = new Float64Array(rows).map((_, k) => (k >> 1) % 100);
        return {
          kind: Array(rows).fill(kind),
          t,
          y: t.map((value, k) => effects[kind] + 2 * value + (k & 1 ? 1 : -1)),
        };
      };
      const batches = [batch('b', 66_000), batch('c', 1000), batch('a', 1000)];
      const options = { ...context.options, target: 'y' };
      const parts = await Promise.all([batch('b', 10), ...batches.slice(1)].map((part) => accumulate(part, options)));
      for (const model of [await fitLinear(each(...batches), options), solveLinear(mergeMoments(parts))]) {
        expect(model.featureNames).to.deep.equal(['kind=b', 'kind=c', 't']);
        expectDigits(termsOf(model), [-7, 17, 37, 2], 6);
      }
    },
  },
  {
    name: 'a basis is placed on all of a stream that reopens, and needs a domain and levels on one that does not',
    backends: ['cpu'],
    async run({ options }) {
      const open = () => batchesOf(LONG, 10_000, (k) => [k, Math.abs(k - LONG / 2)]);
      const basis = gaussian({ count: 3 });
      const placed = (await fitLinear(open, { ...options, basis })).basis as GaussianBasis;
      expect(placed.centers?.flat()).to.deep.equal([0, (LONG - 1) / 2, LONG - 1]);
      const unread = open();
      await expectError(() => fitLinear(unread, { ...options, basis }), 'STREAM', 'domain');
      expect((await unread.next()).value?.x.data[0]).to.equal(0);

      const batch = (kind: string, rows: number) => {
        const t = new Float64Array(rows).map((_, k) => k % 10);
        return { kind: Array(rows).fill(kind), t, y: t.map((value) => value * value + (kind === 'b' ? 4 : 0)) };
      };
      const late = () => each(batch('b', 66_000), batch('a', 10));
      const settings = {
        ...options,
        target: 'y',
        basis: join([{ columns: 't', basis: polynomial({ degree: 2 }) }, { columns: 'kind' }]),
      };
      expectClose(termsOf(await fitLinear(late, settings)), [0, 0, 1, 4]);
      await expectError(() => fitLinear(late(), settings), 'UNSEEN_LEVEL', '"a"', 'categories');
    },
  },
  {
    name: 'a whole chunk of missing rows is counted as dropped',
    backends: ['cpu'],
    async run({ options }) {
      const rowAt = (k: number) => (k < LONG - 2000 ? [Number.NaN, 0, 0] : planeRow(k));
      const model = await fitLinear(batchesOf(LONG, 50_000, rowAt), { ...options, missing: 'drop' });
      expectDigits(termsOf(model), PLANE, 6);
      expect([model.count, model.diagnostics.droppedRows]).to.deep.equal([2000, LONG - 2000]);
    },
  },
  {
    name: 'streamed PCA is exact',
    async run(context) {
      const corners = [2, 2, -2, -2, 1, -1, -1, 1].map((value) => value + 1e5);
      const batch = { data: new Float64Array(200_000).map((_, at) => corners[at % 8]), rows: 100_000, cols: 2 };
      const pca = await fitPca(each(...range(2, () => batch)), context.options);
      const correction = 200_000 / 199_999;
      expectDigits(pca.explainedVariance, [4 * correction, correction], 6);
      expectNoFallback(context, pca.diagnostics);
    },
  },
  {
    name: "errors name a row by its place in the whole stream, and a source's own error comes through",
    backends: ['cpu'],
    async run({ options }) {
      const late = (k: number) => (k === LONG - 3 ? [0, Number.NaN, 0] : planeRow(k));
      await expectError(() => fitLinear(batchesOf(LONG, 50_000, late), options), 'NON_FINITE', `x[${LONG - 3}][1]`);
      const good = { x: [[0], [1]], y: [1, 3] };
      const fitAfter = (...batches: unknown[]) => fitLinear(each(good, ...batches) as never, options);
      await expectError(() => fitAfter({ x: [['5']], y: [1] }), 'NOT_NUMERIC', 'x[2][0]');
      await expectError(() => fitAfter({ x: [[1, 2]], y: [1] }), 'SHAPE', 'batch 1', '2 columns');
      await expectError(() => fitAfter({ x: [[1]], y: [1, 2] }), 'SHAPE', 'batch 1', 'y has 2');
      await expectError(() => fitAfter({ ...good, weights: [1, 1] }), 'SHAPE', 'weights');
      await expectError(() => fitLinear(each<never>(), options), 'NO_ROWS');
      await expectError(() => fitLinear(each([[1]]) as never, options), 'SHAPE', 'needs y');
      await expectError(() => fitLinear(each(good), { ...options, weights: [1, 1] }), 'INVALID_OPTION', 'batches');
      const failure = new Error('The disk is gone.');
      async function* failing() {
        yield good;
        throw failure;
      }
      expect(await failureOf(() => fitLinear(failing(), options))).to.equal(failure);
    },
  },
  {
    name: 'an abort ends a fit whose source is stuck, and a failed fit closes its source',
    async run({ options }) {
      const controller = new AbortController();
      let closed = 0;
      const stuck = new ReadableStream(
        { pull: () => void setTimeout(() => controller.abort(), 1), cancel: () => void closed++ },
        { highWaterMark: 0 },
      );
      const { signal } = controller;
      expect(await failureOf(() => fitLinear(stuck, { ...options, signal }))).to.equal(signal.reason);
      function* endless() {
        try {
          for (;;) yield { x: ['?'], y: [1] };
        } finally {
          closed++;
        }
      }
      await expectError(() => fitLinear(endless() as never, options), 'NOT_NUMERIC');
      expect(closed).to.equal(2);
    },
  },
  {
    name: "after the device is lost, 'auto' finishes a stream on the CPU with every row counted once",
    backends: ['webgpu'],
    async run({ newDevice }) {
      const device = await newDevice();
      const rowAt = (k: number) => {
        if (k === LONG - 1) device.destroy();
        return planeRow(k);
      };
      const model = await fitLinear(batchesOf(LONG, 10_000, rowAt), { device });
      expectDigits([model.count, model.residualSumOfSquares, ...termsOf(model)], [LONG, LONG, ...PLANE], 6);
      expect(model.diagnostics.fallback).to.include('lost');
    },
  },
  {
    name: 'predictions and scores stream, a batch for a batch, and only on demand',
    async run({ options }) {
      const model = await fitLinear([0, 1, 2], [1, 3, 5], options);
      let read = 0;
      function* source() {
        for (const batch of [[10], { x: [20, 30] }, [1, null]]) {
          read++;
          yield batch;
        }
      }
      const results = predictBatches(model, source(), options);
      expectClose((await results.next()).value as Float64Array, [21]);
      expect(read).to.equal(1);
      expectClose((await results.next()).value as Float64Array, [41, 61]);
      expect((await expectError(() => results.next(), 'NON_FINITE', 'batch 2')).row).to.equal(4);
      await expectError(() => model.predict(source() as never), 'STREAM', 'predictBatches');

      const pca = await fitPca({ a: [-3, 0, 3], b: [4, 0, -4] }, { ...options, components: 1 });
      const scores: number[] = [];
      for await (const { data } of transformBatches(pca, each([{ b: 8, a: -6 }], { a: [3], b: [-4] }), options))
        scores.push(...data);
      expectClose(scores, [10, -5]);
    },
  },
];
