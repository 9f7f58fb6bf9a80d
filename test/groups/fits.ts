import { expect } from 'chai';
import { bspline, fitGroups, fitLinear, type GroupedFits, type Moments, polynomial, solveLinear } from 'gramian';
import type { Case, Context } from '../contract/case.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { range, toRows } from '../support/arrays.ts';
import { expectClose, expectError, expectNoFallback, expectWithin, failureOf } from '../support/expect.ts';
import { expectLinearContract, termsOf, toBasis } from '../support/linear.ts';
import { curveProblem, evenGaussians, randomProblem, randomWeights } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import { unprobed } from '../support/traffic.ts';

const ON_CPU = { options: { backend: 'cpu' } } as Context;

/** Fits the problems as groups, with their rows dealt out in turn, and holds each model to the exact oracle. */
async function checkedGroups(context: Context, problems: LinearProblem[], tolerance?: number): Promise<GroupedFits> {
  const rows = problems
    .flatMap(({ x, y, weights }, key) => x.map((row, i) => ({ i, key, row, y: y[i], weight: weights?.[i] })))
    .sort((a, b) => a.i - b.i);
  const [{ basis, weights, alpha, intercept }] = problems;
  const fits = await fitGroups(
    rows.map(({ row }) => row),
    rows.map(({ y }) => y),
    {
      ...context.options,
      groupBy: rows.map(({ key }) => key),
      weights: weights && rows.map(({ weight }) => weight),
      basis: toBasis(basis),
      alpha,
      intercept,
      tolerance,
    },
  );
  expect(fits.failures).to.deep.equal([]);
  for (const [key, problem] of problems.entries())
    await expectLinearContract(ON_CPU, problem, fits.get(key), tolerance);
  return fits;
}

const moved = (problem: LinearProblem, move: (value: number) => number) => ({
  ...problem,
  x: problem.x.map((row) => row.map(move)),
});

/** y = key + 2·key·x, exactly. */
function lines(keys: number[], xs: number[]) {
  return keys.flatMap((key) => xs.map((x) => ({ store: `s${key}`, x, y: key + 2 * key * x })));
}

export const groupCases: Case[] = [
  {
    name: 'groups of any size, units and conditioning each meet the contract',
    async run(context) {
      const plain = randomProblem(41, 4);
      const fits = await checkedGroups(context, [
        plain,
        randomProblem(2100, 4),
        randomProblem(57, 4, 1e8),
        randomProblem(3, 4),
        randomProblem(1, 4),
        moved(plain, (value) => 1e9 + value),
        moved(plain, (value) => 1e-80 * value),
        { ...plain, x: plain.x.map(([a, b]) => [a, b, a, 7]) },
      ]);
      expectNoFallback(context, fits.diagnostics);
      expect(fits.get(7).diagnostics.rank).to.equal(2);
      expect(fits.groups.map(({ key }) => key)).to.deep.equal(range(8, (key) => key));
    },
  },
  {
    name: 'weights, a ridge and no intercept apply to each group',
    async run(context) {
      const weighted = (rows: number, unit: number) => ({
        ...randomProblem(rows, 3, 10),
        weights: randomWeights(rows).map((weight, row) => (row % 7 ? weight * unit : 0)),
        alpha: 0.5,
        intercept: false,
      });
      const fits = await checkedGroups(context, [weighted(30, 1), weighted(45, 1e30), weighted(20, 1e-3)]);
      expectNoFallback(context, fits.diagnostics);
    },
  },
  {
    name: "a polynomial is fitted on each group's own range",
    async run(context) {
      const curve = curveProblem(40, { kind: 'polynomial', degree: 5 });
      const fits = await checkedGroups(context, [curve, moved(curve, (x) => 1e-4 * x), moved(curve, (x) => 1e3 * x)]);
      expect(fits.groups.map(({ model }) => model.diagnostics.rank)).to.deep.equal([5, 5, 5]);
      expectNoFallback(context, fits.diagnostics);
    },
  },
  {
    name: 'a group that the GPU cannot resolve is finished on the CPU, and only it says so',
    async run(context) {
      const fits = await checkedGroups(context, [randomProblem(30, 4), randomProblem(30, 4, 5e8)], 1e-12);
      expectNoFallback(context, fits.get(0).diagnostics);
      if (context.backend === 'cpu') return;
      expect(fits.get(1).diagnostics).to.include({ backend: 'webgpu', precision: 'extended' });
      expect(fits.get(1).diagnostics.fallback).to.include('i64');
      expect(fits.diagnostics.fallback).to.include('1 of 2 groups');
    },
  },
  {
    name: 'Gaussians are fitted in each group',
    async run(context) {
      const basis = evenGaussians(5);
      expectNoFallback(
        context,
        (await checkedGroups(context, [curveProblem(30, basis), curveProblem(50, basis)])).diagnostics,
      );
    },
  },
  {
    name: "a basis given by count is placed on each group's rows, and needs a domain on a stream that is read once",
    async run({ options }) {
      const rows = range(60, (i) => ({ g: i & 1, x: i & 1 ? 100 + i : i / 7, y: Math.sin(i / 9) }));
      const call = { target: 'y', features: ['x'], basis: bspline({ count: 5 }) };
      const fits = await fitGroups(rows, { ...options, ...call, groupBy: 'g' });
      for (const key of [0, 1]) {
        const own = rows.filter(({ g }) => g === key);
        expectClose(await fits.predict(own), await (await fitLinear(own, call)).predict(own));
      }
      const weighted = rows.map((row) => ({ ...row, w: 1 }));
      const open = () => spreadOut([weighted.slice(0, 20), weighted.slice(20)], { g: 0, x: -1e9, y: 0, w: 0 }, 2 ** 16);
      const streamed = { ...options, ...call, groupBy: 'g', weights: 'w' };
      expectClose(await (await fitGroups(open, streamed)).predict(rows), await fits.predict(rows));
      await expectError(() => fitGroups(open(), streamed), 'STREAM', 'domain');
    },
  },
  {
    name: 'a group that misses the tolerance keeps its Moments',
    async run({ options }) {
      const [hard, easy] = [randomProblem(40, 4, 3e11), randomProblem(40, 4)];
      const call = { ...options, groupBy: range(80, (i) => i < 40), tolerance: 1e-14 };
      const fits = await fitGroups([...hard.x, ...easy.x], [...hard.y, ...easy.y], call);
      expect(fits.failures.map(({ key, code }) => [key, code])).to.deep.equal([[true, 'ACCURACY']]);
      expect(fits.has(false)).to.equal(true);
      expect(solveLinear(fits.failures[0].moments as Moments).count).to.equal(40);
    },
  },
  {
    name: 'a thousand groups take one submission',
    backends: ['webgpu'],
    async run({ newDevice }) {
      const device = await newDevice();
      const submit = device.queue.submit.bind(device.queue);
      let submissions = 0;
      device.queue.submit = (commands) => {
        submissions += [...commands].length;
        return submit(commands);
      };
      const keys = range(1000, (key) => key + 1);
      const fits = await unprobed(device, () =>
        fitGroups(lines(keys, [0, 1, 3]), { backend: 'webgpu', device, target: 'y', groupBy: 'store' }),
      );
      device.destroy();
      expect(submissions).to.equal(1);
      expect(fits.diagnostics).to.not.have.property('fallback');
      const expected = keys.flatMap((key) => [key, 2 * key]);
      expectWithin(
        fits.groups.flatMap(({ model }) => termsOf(model)),
        expected,
        1e-9,
      );
    },
  },
  {
    name: 'groups that straddle the blocks of a small device are summed whole',
    backends: ['webgpu'],
    async run(context) {
      const device = await context.newDevice();
      const limits = { maxStorageBufferBindingSize: 4096, maxBufferSize: 1 << 20 };
      Object.defineProperty(device, 'limits', { value: limits });
      const problems = [300, 5, 6, 7, 8, 200, 9].map((rows) => randomProblem(rows, 3));
      const fits = await checkedGroups({ ...context, options: { backend: 'webgpu', device } }, problems);
      device.destroy();
      expectNoFallback(context, fits.diagnostics);
    },
  },
  {
    name: 'shuffled rows too many to sort at once reach their own groups, and errors name them',
    backends: ['cpu'],
    async run({ options }) {
      // Group 4 is too large for the buffer, group 1 all but fills it, and the others are sparse.
      const [rows, cols] = [70_000, 128];
      const groupBy = range(rows, (row) => (row % 50 < 2 ? 2 + (row % 50) : row % 50 < 25 ? 1 : 4));
      const x = groupBy.map((_, row) => row % 11);
      const y = { data: new Float64Array(rows * cols), rows, cols };
      for (let row = 0; row < rows; row++) y.data[row * cols + cols - 1] = groupBy[row] * x[row];
      x[69_951] = Number.NaN;
      const fits = await fitGroups(x, y, { ...options, groupBy });
      expectWithin(
        [1, 2, 4].map((key) => fits.get(key).coefficients.data[cols - 1]),
        [1, 2, 4],
        1e-6,
      );
      expect(fits.failures.map(({ key, row }) => [key, row])).to.deep.equal([[3, 69_951]]);
    },
  },
  {
    name: 'a group that fails is reported with its row, and sinks no other',
    async run({ options }) {
      const rows = lines([1, 2, 3, 4, 5], [0, 1, 3]).map((row) => ({ ...row, w: row.store === 's3' ? 0 : 1 }));
      rows[4].y = Number.NaN;
      rows[10].x = 1e200;
      const call = { ...options, target: 'y', groupBy: 'store', weights: 'w' };
      const fits = await fitGroups(rows, call);
      const failed = fits.failures.map(({ key, code, row }) => [key, code, row]);
      expect(failed).to.deep.equal([
        ['s2', 'NON_FINITE', 4],
        ['s3', 'NO_ROWS', undefined],
        ['s4', 'OUT_OF_RANGE', undefined],
      ]);
      expectClose([...termsOf(fits.get('s1')), ...termsOf(fits.get('s5'))], [1, 2, 5, 10]);
      await expectError(() => fits.get('s2'), 'NON_FINITE', '"s2"', 'Row 4 of column "y"');
      await expectError(() => fits.get('s9'), 'UNSEEN_LEVEL', '"s9"');
      await expectError(() => fits.predict(rows), 'UNSEEN_LEVEL', 'Row 3', 'could not be fitted');

      const dropping = await fitGroups([...rows, { x: 1, y: 1, w: 1 }], { ...call, missing: 'drop' });
      expectClose(termsOf(dropping.get('s2')), [2, 4]);
      expect(dropping.diagnostics.droppedRows).to.equal(2);
    },
  },
  {
    name: 'predictions follow each row to the model of its key',
    async run({ options }) {
      const fits = await fitGroups(lines([1, 2], [0, 1, 3]), { ...options, target: 'y', groupBy: 'store' });
      const fresh = { x: [10, 10, 20, 5], store: ['s2', 's1', 's2', 'new'] };
      await expectError(() => fits.predict(fresh, options), 'UNSEEN_LEVEL', 'Row 3', '"new"');
      const values = await fits.predict(fresh, { ...options, unknown: 'nan' });
      expectClose(values.slice(0, 3), [42, 21, 82]);
      expect(values[3]).to.be.NaN;
      expectClose(await fits.predict([10, 1], { groupBy: ['s1', 's2'] }), [21, 6]);
      expect(await fits.predict([])).to.have.lengthOf(0);
      await expectError(() => fits.predict({ x: [1, null], store: ['s1', 's2'] }), 'NON_FINITE', 'Row 1');
    },
  },
  {
    name: 'several targets and categories are fitted and predicted by key',
    async run({ options }) {
      const rows = range(16, (i) => {
        const [g, kind, x] = [i & 1, i & 2 ? 'b' : 'a', i >> 2];
        return { g, kind, x, u: x + g * (i & 2), v: g - x };
      });
      const fits = await fitGroups(rows, { ...options, target: ['u', 'v'], groupBy: 'g' });
      expect(fits.get(1).featureNames).to.deep.equal(['kind=b', 'x']);
      expectClose(fits.get(1).coefficients.data, [2, 1, 0, -1]);
      expectClose(
        toRows(await fits.predict(rows)).flat(),
        rows.flatMap(({ u, v }) => [u, v]),
      );
    },
  },
  {
    name: 'a level that a group never had is not predicted',
    backends: ['cpu'],
    async run({ options }) {
      const table = { g: [0, 0, 0, 0, 1, 1, 1, 1], kind: [...'aabbbbcc'], y: [1, 1, 2, 2, 5, 5, 7, 7] };
      const fits = await fitGroups(table, { ...options, target: 'y', groupBy: 'g' });
      const fresh = { g: [0, 0, 0, 1, 1, 1], kind: [...'abcabc'] };
      await expectError(() => fits.predict(fresh), 'UNSEEN_LEVEL', 'Row 2', '"c"', 'group 0');
      const values = await fits.predict(fresh, { unknown: 'nan' });
      expect(Array.from(values, Math.round)).to.deep.equal([1, 2, Number.NaN, Number.NaN, 5, 7]);
      const ridges = await fitGroups(table, { ...options, target: 'y', groupBy: 'g', alpha: 1e-6 });
      await expectError(() => ridges.predict(fresh), 'UNSEEN_LEVEL', 'Row 2', '"c"', 'group 0');
    },
  },
  {
    name: 'keys may be dates, 64-bit integers and booleans, and text is not a number',
    backends: ['cpu'],
    async run({ options }) {
      const groupBy = [new Date(5), new Date(5), 7n, 7, '7', 2n ** 60n + 1n, 2n ** 60n, true];
      const fits = await fitGroups(range(8, Number), range(8, Number), { ...options, groupBy });
      const keys = [5, 7, '7', '1152921504606846977', '1152921504606846976', true];
      expect(fits.groups.map(({ key }) => key)).to.deep.equal(keys);
      expect([fits.get(new Date(5)).count, fits.get(7n).count, fits.has(false)]).to.deep.equal([2, 2, false]);
    },
  },
  {
    name: 'a fault of the call fails the call',
    backends: ['cpu'],
    async run({ options }) {
      const [rows, xy] = [lines([1], [0, 1, 3]), [1, 2, 3]];
      const withKeys = (groupBy: unknown) => () => fitGroups(xy, xy, { ...options, groupBy: groupBy as never });
      await expectError(withKeys(undefined), 'INVALID_OPTION', 'groupBy');
      await expectError(withKeys([1, 2]), 'SHAPE', '2 labels');
      await expectError(withKeys([1, null, 2]), 'NON_FINITE', 'groupBy[1]');
      await expectError(withKeys([1, {}, 2]), 'INVALID_OPTION', 'groupBy[1]');
      await expectError(withKeys('store'), 'COLUMN', 'no column names');
      await expectError(() => fitGroups(rows, { target: 'y', groupBy: 'shop' }), 'COLUMN', '"shop"');
      await expectError(() => fitGroups(rows, { target: 'y', groupBy: 'y' }), 'INVALID_OPTION', 'target');
      await expectError(() => fitGroups([], [], { groupBy: [] }), 'NO_ROWS');
      await expectError(() => fitGroups(() => [{ x: xy, y: xy }], { groupBy: 'store' }), 'COLUMN', 'no column names');
      await expectError(() => fitGroups(() => [rows], { target: 'y', groupBy: xy }), 'INVALID_OPTION', 'stream');
    },
  },
  {
    name: 'progress ends at the last row, and an abort stops the call',
    async run({ options }) {
      const call = { ...options, target: 'y', groupBy: 'store' };
      const [rows, reports, control] = [lines([1, 2], [0, 1, 3]), [] as unknown[], new AbortController()];
      await fitGroups(rows, { ...call, onProgress: (progress) => reports.push(progress) });
      expect(reports.at(-1)).to.deep.equal({ phase: 'rows', rows: 6, total: 6 });
      const aborting = { ...call, signal: control.signal, onProgress: () => control.abort('stop') };
      expect(await failureOf(() => fitGroups(rows, aborting))).to.equal('stop');
    },
  },
];

/** Rows between the real ones, which have no weight, push those into different chunks of a stream. */
function* spreadOut(batches: object[][], blank: Record<string, string | number>, rows = 2 ** 19): Generator<never> {
  const filler = Object.entries(blank).map(([name, value]) => [name, Array(rows).fill(value)]);
  for (const batch of batches) yield* [batch, Object.fromEntries(filler)] as never[];
}

export const streamedGroupCases: Case[] = [
  {
    name: 'groups that span chunks meet the contract, with late keys, late levels and failures',
    async run(context) {
      const random = new Random(1);
      const row = (store: string, kind: string) => ({
        store,
        kind,
        x: 1e6 + random.normal(),
        y: random.normal(),
        w: 2,
      });
      const early = range(24, (i) => row(['a', 'b', 'bad'][i % 3], i % 2 ? 'q' : 'r'));
      const late = [...range(24, (i) => row(i % 2 ? 'a' : 'c', 'pqr'[i % 3])), { ...row('bad', 'q'), x: Infinity }];
      const stream = spreadOut([early, late], { ...row('empty', 'q'), w: 0 });
      const fits = await fitGroups(stream, { ...context.options, target: 'y', groupBy: 'store', weights: 'w' });
      expectNoFallback(context, fits.diagnostics);
      expect(fits.failures.map(({ key, code, row }) => [key, code, row])).to.deep.equal([
        ['bad', 'NON_FINITE', 2 ** 19 + 48],
        ['empty', 'NO_ROWS', undefined],
      ]);
      for (const key of ['a', 'b', 'c']) {
        const own = [...early, ...late].filter(({ store }) => store === key);
        const x = own.map(({ kind, x }) => [Number(kind === 'q'), Number(kind === 'r'), x]);
        expect(fits.get(key).featureNames).to.deep.equal(['kind=q', 'kind=r', 'x']);
        await expectLinearContract(ON_CPU, { x, y: own.map(({ y }) => y), weights: own.map(() => 2) }, fits.get(key));
      }
    },
  },
  {
    name: "a polynomial's range grows from chunk to chunk, and dropped rows are counted",
    backends: ['cpu'],
    async run({ options }) {
      const rows = (xs: number[]) => xs.map((x) => ({ store: 'a', x, y: 1 + x - x * x, w: 1 }));
      const stream = spreadOut([rows([0, 1]), [...rows([5, 9]), { store: 'a', w: 1 }]], {
        store: '',
        x: 0,
        y: 0,
        w: 0,
      });
      const basis = polynomial({ degree: 2 });
      const fits = await fitGroups(stream, {
        ...options,
        basis,
        target: 'y',
        groupBy: 'store',
        weights: 'w',
        missing: 'drop',
      });
      expectClose(termsOf(fits.get('a')), [1, 1, -1], 1e-12);
      expect(fits.get('a').diagnostics.droppedRows).to.equal(1);
    },
  },
  {
    name: 'a short stream is fitted as a table is',
    async run({ options }) {
      const batches = () => [lines([1, 2], [0]), [], lines([2, 1], [1, 4])];
      const fits = await fitGroups(batches, { ...options, target: 'y', groupBy: 'store' });
      expectClose(
        fits.groups.flatMap(({ model }) => termsOf(model)),
        [1, 2, 2, 4],
      );
    },
  },
];
