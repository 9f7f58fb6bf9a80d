import { expect } from 'chai';
import {
  type FitLinearOptions,
  fitGroups,
  fitLinear,
  fitRolling,
  load,
  polynomial,
  predictIntervals,
  residuals,
  save,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectWithin } from '../support/expect.ts';
import { expectLinearContract } from '../support/linear.ts';
import { randomProblem } from '../support/problems.ts';
import { Random } from '../support/random.ts';

/** These tell how a model was found. */
const OWN = ['precision', 'errorEstimate', 'inverseError'];
/** Their pivots may be in another order, so only their shapes must agree. */
const PIVOTED = ['kept', 'upper', 'condition'];

/** Two pieces of plain data have the same fields and types, and nearly the same numbers. */
export function expectAlike(found: unknown, expected: unknown, path = 'model'): void {
  const field = path.slice(path.lastIndexOf('.') + 1);
  expect(Object(found).constructor, path).to.equal(Object(expected).constructor);
  if (OWN.includes(field)) return;
  if (PIVOTED.includes(field)) expect(Object(found).length, path).to.equal(Object(expected).length);
  else if (typeof expected === 'number' || expected instanceof Float64Array)
    expectWithin(
      found as number,
      expected,
      1e-9 * Math.max(1, ...(typeof expected === 'number' ? [expected] : expected).map(Math.abs)),
      path,
    );
  else if (typeof expected !== 'object' || expected === null) expect(found, path).to.equal(expected);
  else {
    expect(Object.keys(found as object).sort(), path).to.deep.equal(Object.keys(expected).sort());
    for (const [key, value] of Object.entries(expected)) expectAlike(Object(found)[key], value, `${path}.${key}`);
  }
}

const ON_CPU = { options: { backend: 'cpu' } } as const;

/** Each problem is a group. One large group more makes this no small job, which would aim beyond the tolerance. */
function fitAmongMany(problems: LinearProblem[], options: FitLinearOptions = {}) {
  const own = problems.flatMap(({ x, y }, key) => x.map((row, i) => ({ key, row, y: y[i] })));
  const cols = own[0].row.length;
  const rows = own.length + 480_000 / cols;
  const [x, y] = [new Float64Array(cols * rows), new Float64Array(rows)];
  x.set(own.flatMap(({ row }) => row));
  y.set(own.map((each) => each.y));
  const groupBy = new Int32Array(rows).map((_, row) => own[row]?.key ?? -1);
  return fitGroups({ data: x, rows, cols }, y, { ...options, groupBy, backend: 'cpu' });
}

const cases: Case[] = [
  {
    name: 'a small group gets the model that fitLinear gives, field for field, and it saves and clones',
    async run() {
      const random = new Random(3);
      const rows = range(240, (i) => {
        const [g, kind, a, c] = [i % 3, i % 2 ? 'p' : 'q', 5 + random.normal(), random.normal()];
        const [u, v] = [2 * a + (i % 2) + c + random.normal(), a - c + (i % 2) + random.normal()];
        return { g, kind, a, c: g === 2 ? 0 : c, u: i === 7 ? null : u, v, w: i % 11 ? random.uniform(1, 9) : 0 };
      });
      const settings: (FitLinearOptions & { target?: string[] })[] = [
        {},
        { weights: 'w' },
        { intercept: false },
        { alpha: 3, weights: 'w' },
        { alpha: 3, scale: true, intercept: false },
        { target: ['u', 'v'] },
        { positive: true },
        { features: ['a'], basis: polynomial({ degree: 3 }), weights: 'w' },
        { features: ['a'], basis: polynomial({ degree: 2 }), target: ['u', 'v'] },
      ];
      for (const setting of settings) {
        const call = { features: ['kind', 'a', 'c'], target: 'u', missing: 'drop', ...setting } as { target: string };
        const fits = await fitGroups(rows, { ...call, groupBy: 'g' });
        for (const { key, model } of fits.groups) {
          const own = await fitLinear(
            rows.filter(({ g }) => g === key),
            call,
          );
          expectAlike(model, own, `${JSON.stringify(setting)} of group ${key}`);
          expectClose(model.diagnostics.condition, own.diagnostics.condition, 0.3);
        }
        expect(load(save(fits))).to.deep.equal(fits);
        expect(structuredClone(fits.groups[0].model)).to.deep.equal({ ...fits.groups[0].model });
      }
    },
  },
  {
    name: 'among many small groups, float64 serves only those that it is enough for',
    async run() {
      const plain = randomProblem(20, 4);
      const moved = (move: (value: number, j: number, row: number[]) => number) => ({
        ...plain,
        x: plain.x.map((row) => row.map((value, j) => move(value, j, row))),
      });
      const easy = [
        plain,
        randomProblem(5, 4),
        randomProblem(21, 4, 100),
        moved((value) => 1e9 + value),
        moved((value, j) => (j ? value : 0.1)),
      ];
      const hard = [
        randomProblem(22, 4, 1e6),
        randomProblem(23, 4, 1, 1e-8),
        randomProblem(4, 4),
        moved((value, j, row) => (j ? value : row[1] / 3)),
        moved((value, j) => (j ? value : 1e16 + 2 * Math.round(value))),
      ];
      const problems = [...easy, ...hard];
      const fits = await fitAmongMany(problems);
      for (const [key, problem] of problems.entries()) {
        // The oracle knows no column that is constant by the rank rule alone.
        if (key < problems.length - 1) await expectLinearContract(ON_CPU, problem, fits.get(key));
        if (key < easy.length) expect(fits.get(key).diagnostics.precision, `group ${key}`).to.equal('f64');
      }
      expect(fits.get(problems.length - 2).diagnostics).to.include({ rank: 3, passes: 1 });
      expect(fits.get(problems.length - 1).diagnostics.dependentColumns).to.deep.equal([0]);
    },
  },
  {
    name: 'a relation among the columns of one group serves the others that keep to it, and no more',
    async run() {
      const related = (rows: number, relate: (row: number[], index: number) => number[]) => {
        const { x, y } = randomProblem(rows, 4);
        return { x: x.map((row) => row.map((value) => Math.round(64 * value) / 64)).map(relate), y };
      };
      const total = ([a, b, c]: number[]) => [a, b, c, a + 4 * b];
      const keeping = [20, 21, 22, 4].map((rows) => related(rows, total));
      keeping.push(related(23, ([a, b, c]) => [a + 1e9, b, 1e-6 * c, a + 4 * b]));
      const breaking = [
        related(24, ([a, b, c], index) => [a, b, c, a + 4 * b + (index === 9 ? 2 ** -20 : 0)]),
        related(25, ([a, b, c]) => [a, b, c, a + 2 * b]),
        related(26, ([a, b]) => total([a, b, a])),
        related(3, total),
      ];
      for (const intercept of [true, false]) {
        const problems = [...keeping, ...breaking].map((problem) => ({ ...problem, intercept }));
        const fits = await fitAmongMany(problems, { intercept });
        for (const [key, problem] of problems.entries()) await expectLinearContract(ON_CPU, problem, fits.get(key));
        expect(fits.get(1).diagnostics).to.include({ precision: 'f64', rank: 3, covers: 'coefficients' });
        const own = await fitLinear(problems[1].x, problems[1].y, { intercept });
        const points = [total([1, 2, 3]), [1, 2, 3, 9.001]];
        const [found, expected] = await Promise.all([fits.get(1), own].map((model) => predictIntervals(model, points)));
        expectClose(found.standardError[0], expected.standardError[0], 1e-9);
        expect(found.standardError[1]).to.deep.equal(expected.standardError[1]);
        expect(fits.get(1).inference.unidentified).to.have.members([0, 1, 3]);
        expect(load(save(fits))).to.deep.equal(fits);
      }
    },
  },
  {
    name: 'a rounded total beside a column of far smaller units covers only the fitted values, whatever came before',
    async run() {
      const problems = [1, 1e-7].map((unit) => {
        const { x, y } = randomProblem(20, 3);
        return { x: x.map(([a, b, c]) => [a, b, unit * c, 0.3 * a + 0.7 * b]), y };
      });
      const fits = await fitAmongMany(problems);
      expect([0, 1].map((key) => fits.get(key).diagnostics.covers)).to.deep.equal(['coefficients', 'fitted values']);
      const [x, y] = [problems.flatMap(({ x }) => x), problems.flatMap(({ y }) => y)];
      expect((await fitRolling(x, y, { window: 20 })).diagnostics.fittedValuesOnly).to.include(39);
    },
  },
  {
    name: 'many groups that lack the first level get the models that fitLinear gives',
    async run() {
      const random = new Random(6);
      const rows = range(120 * 12, (i) => {
        const [g, x] = [i % 120, random.normal()];
        const kind = 'pqr'[g === 119 ? Math.floor(i / 120) % 3 : 1 + (Math.floor(i / 120) % 2)];
        return { g, kind, x, y: x + random.normal(), w: i % 11 ? random.uniform(1, 9) : 0 };
      });
      const call = { target: 'y', features: ['kind', 'x'], weights: 'w' };
      const fits = await fitGroups(rows, { ...call, groupBy: 'g' });
      const own = rows.filter(({ g }) => g === 7);
      const x = own.map(({ kind, x }) => [Number(kind === 'q'), Number(kind === 'r'), x]);
      const problem = { x, y: own.map(({ y }) => y), weights: own.map(({ w }) => w) };
      await expectLinearContract(ON_CPU, problem, fits.get(7));
      expect(fits.get(7).diagnostics.precision).to.equal('f64');
      expectAlike(fits.get(7).inference, (await fitLinear(x, problem.y, { weights: problem.weights })).inference);
      expect(await fits.predict([{ g: 7, kind: 'p', x: 0 }], { unknown: 'nan' })).to.deep.equal(Float64Array.of(NaN));
    },
  },
  {
    name: 'the residuals of large groups keep their digits beside a large mean',
    async run() {
      // Within each group, ±1 in the pattern + − − + is orthogonal to the line.
      const groupBy = range(40_000, (row) => row % 2);
      const x = groupBy.map((_, row) => row >> 1);
      const noise = x.map((value) => [1, -1, -1, 1][value % 4]);
      const y = x.map((value, row) => 2 ** 40 + (groupBy[row] ? value : -value) / 1024 + noise[row] * 64);
      const fits = await fitGroups(x, y, { groupBy });
      expectWithin(
        await residuals(fits, x, y, { groupBy }),
        noise.map((value) => 64 * value),
        1e-8,
      );
    },
  },
  {
    name: 'polynomials of small groups meet the contract, on dates, clusters and too few values',
    async run() {
      const random = new Random(5);
      const inputs: ((row: number) => number)[] = [
        () => random.normal(),
        (row) => 1990 + row,
        (row) => 1.7e12 + 864e5 * row,
        (row) => (row ? 1e-3 * random.uniform() : 1),
        (row) => row % 3,
        () => 7,
        () => 1e-30 * random.normal(),
      ];
      for (const degree of [1, 3, 6]) {
        const problems = inputs.map((input) => ({
          x: range(20, (row) => [input(row)]),
          y: range(20, (row) => Math.sin(row / 4) + 0.1 * random.normal()),
          basis: { kind: 'polynomial', degree } as const,
        }));
        const fits = await fitAmongMany(problems, { basis: polynomial({ degree }) });
        for (const [key, problem] of problems.entries()) await expectLinearContract(ON_CPU, problem, fits.get(key));
        expect(fits.get(0).diagnostics.precision).to.equal('f64');
      }
    },
  },
  {
    name: 'the sparse groups of a weighted stream meet the contract, however late the heavy rows come',
    async run() {
      const plain = randomProblem(30, 2);
      const farStart = plain.x.map(([a, b], row) => [row < 3 ? 1e12 : a, b]);
      const problems = [
        { ...plain, weights: range(30, (row) => row % 7) },
        { ...plain, weights: range(30, (row) => 1e-90 * 3 ** row) },
        { ...plain, weights: range(30, (row) => 1e90 / 3 ** row) },
        { ...plain, x: farStart, weights: range(30, (row) => (row < 3 ? 1e-40 : 1)) },
      ];
      const rows = problems.flatMap(({ x, y, weights }, key) =>
        x.map(([a, b], i) => ({ i, key, a, b, y: y[i], w: weights[i] })),
      );
      const ones = new Float64Array(2 ** 16).fill(1);
      function* batches() {
        yield rows.filter(({ i }) => i < 9);
        yield { key: ones.map(() => -1), a: ones, b: ones, y: ones, w: ones };
        yield rows.filter(({ i }) => i >= 9);
      }
      const call = { target: 'y', features: ['a', 'b'], groupBy: 'key', weights: 'w', backend: 'cpu' } as const;
      const fits = await fitGroups(batches(), call);
      for (const [key, problem] of problems.entries()) {
        await expectLinearContract(ON_CPU, problem, fits.get(key));
        expect(fits.get(key).diagnostics.precision).to.equal('f64');
      }
    },
  },
  {
    name: 'the sparse groups of a stream meet the contract, are read again if they must be, and fail alone',
    async run() {
      const plain = randomProblem(30, 2);
      const moved = (move: (row: number[], index: number) => number[]) => ({ ...plain, x: plain.x.map(move) });
      const problems = [
        plain,
        moved(([a, b]) => [1e12 + a, b]),
        moved(([a, b], index) => [index ? a : 1e15, b]),
        moved(([a]) => [a, 2 * a]),
        randomProblem(31, 2, 1e8),
        randomProblem(32, 2, 1e7, 1e-14),
        moved(([a, b]) => [1e200 * a, b]),
        moved(([a, b]) => [1e-200 * a, b]),
        moved(([a, b], index) => [index === 20 ? Infinity : a, b]),
      ];
      const rows = problems.flatMap(({ x, y }, key) => x.map(([a, b], i) => ({ i, key, a, b, y: y[i] })));
      const zeros = new Float64Array(2 ** 16);
      function* batches() {
        yield [...rows.filter(({ i }) => i < 9), { key: 0, a: 1, b: null, y: 1 }];
        yield { key: zeros.map(() => -1), a: zeros, b: zeros, y: zeros };
        yield rows.filter(({ i }) => i >= 9);
      }
      const call = { target: 'y', features: ['a', 'b'], groupBy: 'key', missing: 'drop', backend: 'cpu' } as const;
      for (const source of [batches, batches()]) {
        const fits = await fitGroups(source, call);
        const failed = fits.failures.map(({ key, code }) => [key, code]);
        expect(failed).to.deep.equal([
          [6, 'OUT_OF_RANGE'],
          [7, 'OUT_OF_RANGE'],
          [8, 'NON_FINITE'],
        ]);
        for (const key of range(source === batches ? 6 : 5, Number))
          await expectLinearContract(ON_CPU, problems[key], fits.get(key));
        expect(fits.get(0).diagnostics).to.include({ precision: 'f64', passes: 1, droppedRows: 1 });
        expect(fits.get(3).diagnostics).to.include({ precision: 'extended', passes: 1, rank: 1 });
        expect(fits.get(5).diagnostics.passes > 1).to.equal(source === batches);
        expect(fits.get(5).residualSumOfSquares === null).to.equal(source !== batches);
      }
    },
  },
];

/** The batched solver is the CPU's. */
export const smallGroupCases = cases.map((each): Case => ({ ...each, backends: ['cpu'] }));
