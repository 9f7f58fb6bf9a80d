import { expect } from 'chai';
import {
  type Diagnostics,
  fitElasticNet,
  fitLinear,
  fitPcr,
  type LinearModel,
  leverage,
  load,
  residuals,
  save,
  summarizeRobust,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { toNumber } from '../oracle/real.ts';
import { asColumn, columnOf, dot, linspace, range, toRows } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectNoFallback } from '../support/expect.ts';
import { Random } from '../support/random.ts';
import { errorsOf, expectExactInference } from './checks.ts';
import { ExactInference } from './oracle.ts';

function sample(rows: number, cols: number, noise = 1, condition = 1) {
  const random = new Random(rows + cols);
  const x = random.mix(random.normalRows(rows, cols), condition);
  return { x, y: random.linearTarget(x, noise), weights: range(rows, () => random.uniform(0.1, 5)) };
}

function curve(xs: number[]) {
  const random = new Random(xs.length);
  return { x: asColumn(xs), y: xs.map((_, i) => Math.sin((6 * i) / xs.length) + 0.1 * random.normal()) };
}

const TIMESTAMPS = range(40, (k) => 1.7e12 + 1001 * k + (k % 3));

const PROBLEMS: Record<string, () => LinearProblem> = {
  'weighted columns of condition 1e8': () => sample(40, 4, 0.1, 1e8),
  'timestamps with no intercept': () => ({ ...curve(TIMESTAMPS), intercept: false }),
  'a cubic in timestamps': () => ({ ...curve(TIMESTAMPS), basis: { kind: 'polynomial', degree: 3 } }),
  'Gaussians of condition 1e11': () => ({
    ...curve(linspace(0, 1, 50)),
    basis: { kind: 'gaussian', centers: asColumn(linspace(0, 1, 12)), width: 0.35 },
  }),
  'a row whose leverage is within 1e-6 of 1': () => curve([...linspace(0, 1, 30), 2000]),
  'a group with a thousandth of the noise': () => {
    const { y } = sample(40, 1);
    return { x: range(40, (i) => [i % 2]), y: y.map((value, i) => (i % 2 ? value : value / 1e3)) };
  },
  'values near 1e-100 with weights near 1e100': () => {
    const { x, y, weights } = sample(20, 2);
    return { x, y: y.map((value) => value * 1e-100), weights: weights.map((weight) => weight * 1e100) };
  },
};

export const secondPassCases: Case[] = [
  ...Object.entries(PROBLEMS).map<Case>(([name, problem]) => ({
    name: `errors, leverage and intervals are exact for ${name}`,
    run: (context) => expectExactInference(context, problem()),
  })),
  {
    name: 'a well-conditioned second pass stays on its backend',
    async run(context) {
      const { x, y } = sample(60, 3, 10);
      const reports: Diagnostics[] = [];
      const options = { ...context.options, tolerance: 1e-5, onDiagnostics: (each: Diagnostics) => reports.push(each) };
      const [model, exact] = [await fitLinear(x, y), new ExactInference({ x, y })];
      expectDigits(
        errorsOf(await summarizeRobust(model, x, y, { ...options, errors: 'HC2' })),
        exact.robustErrors(1),
        5,
      );
      expectDigits(await leverage(model, x, y, options), exact.leverage.map(toNumber), 5);
      expectClose(await residuals(model, x, y, options), exact.residuals.map(toNumber), 1e-5);
      expect(reports.map(({ passes }) => passes)).to.deep.equal([1, 1, 1]);
      for (const report of reports) expectNoFallback(context, report);
    },
  },
  {
    name: 'a coarse fit is corrected, so that its robust errors meet a finer tolerance',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y } = sample(12000, 18, 0.3, 10);
      const coarse = await fitLinear(x, y, { ...options, tolerance: 1e-2 });
      expect(coarse.diagnostics.precision).to.equal('f32');
      let passes = 0;
      const fine = { ...options, tolerance: 1e-10, onDiagnostics: (each: Diagnostics) => (passes = each.passes) };
      const expected = await summarizeRobust(await fitLinear(x, y, { tolerance: 1e-13 }), x, y, fine);
      expect(passes).to.equal(1);
      const found = await summarizeRobust(coarse, x, y, fine);
      expect(passes).to.equal(2);
      expectDigits([...errorsOf(found), found.f], [...errorsOf(expected), expected.f], 10);
    },
  },
  {
    name: 'rows that do not count keep their place, and may hold a level that the model lacks',
    async run({ options }) {
      const { x, y } = sample(12, 1);
      const kept = range(12, (i) => ({ x: x[i][0], kind: 'ab'[i % 2], y: y[i], w: 1 + (i % 3) }));
      const rows = [
        { x: 1, kind: 'c', y: 1e9, w: 0 },
        ...kept.slice(0, 5),
        { x: 1, kind: 'd', y: null, w: 1 },
        ...kept.slice(5),
      ];
      const again = { ...options, weights: 'w', missing: 'drop' } as const;
      const model = await fitLinear(rows, { ...again, target: 'y' });
      const exact = new ExactInference({ x: range(12, (i) => [x[i][0], i % 2]), y, weights: kept.map(({ w }) => w) });
      const found = [...(await leverage(model, rows, again))];
      expect([found.splice(6, 1)[0], found.shift()]).to.deep.equal([Number.NaN, Number.NaN]);
      expectDigits(found, exact.leverage.map(toNumber), 6);
      expectDigits(errorsOf(await summarizeRobust(model, rows, { ...again, errors: 'HC0' })), exact.robustErrors(0), 6);
    },
  },
  {
    name: 'dependent columns and several targets have the results of the plain fits',
    async run({ options }) {
      const { x, y } = sample(25, 2);
      const targets = y.map((value, i) => [value, 1e5 * (i % 4), 3]);
      const wide = x.map(([a, b]) => [a, b, -4 * a]);
      const model = await fitLinear(wide, targets, options);
      const found = toRows(await residuals(model, wide, targets, options));
      const summaries = await summarizeRobust(model, wide, targets, options);
      for (const target of [0, 1]) {
        const exact = new ExactInference({ x, y: columnOf(targets, target) });
        expectClose(columnOf(found, target), exact.residuals.map(toNumber), 2e-6);
        const [intercept, first, second] = errorsOf(summaries[target]);
        const expected = exact.robustErrors(2);
        expect(first).to.equal(null);
        expectDigits([intercept, second], [expected[0], expected[2]], 6);
      }
      expect(errorsOf(summaries[2])).to.deep.equal([0, null, 0, null]);
    },
  },
  {
    name: 'a stream of many blocks gives what its rows give in memory',
    backends: ['cpu'],
    async run() {
      const rows = 600000;
      const x = Float64Array.from({ length: rows }, (_, i) => i % 1000);
      const y = x.map((value, i) => value + (Math.floor(i / 1000) % 2 ? 1 : -1));
      const model = await fitLinear(x, y);
      function* batches() {
        for (let at = 0; at < rows; at += 70000) yield { x: x.subarray(at, at + 70000), y: y.subarray(at, at + 70000) };
      }
      expectClose(
        await residuals(model, batches()),
        y.map((value, i) => value - x[i]),
        1e-8,
      );
      // Every residual is ±1, so the sandwich is the plain inverse.
      const { terms } = await summarizeRobust(model, batches, { errors: 'HC0' });
      expectDigits(terms[1].standardError, Math.sqrt(12 / (rows * (1000 ** 2 - 1))), 8);
    },
  },
  {
    name: 'a wide design of independent groups has the leverage of their sizes',
    backends: ['cpu'],
    async run() {
      const groups = range(900, (i) => Math.floor(Math.sqrt(5.4 * i)));
      const table = { group: groups.map((group) => `g${group}`), y: sample(900, 1).y };
      const model = await fitLinear(table, { target: 'y' });
      const shares = groups.map((group) => 1 / groups.filter((other) => other === group).length);
      expectDigits(await leverage(model, table), shares, 8);
    },
  },
  {
    name: 'a ridge fit has residuals and leverage, and no robust errors',
    async run({ options }) {
      const { x, y, weights } = sample(20, 3);
      const [again, exact] = [{ ...options, weights }, new ExactInference({ x, y, weights, alpha: 30 })];
      const model = await fitLinear(x, y, { ...again, alpha: 30 });
      expectDigits(await leverage(model, x, y, again), exact.leverage.map(toNumber), 6);
      expectClose(await residuals(model, x, y, again), exact.residuals.map(toNumber));
      await expectError(() => summarizeRobust(model, x, y, again), 'UNSUPPORTED', 'penalised');
    },
  },
  {
    name: 'a lasso and a regression on components have residuals, and no leverage',
    backends: ['cpu'],
    async run() {
      const { x, y } = sample(20, 3);
      for (const fitted of [await fitElasticNet(x, y, { alpha: 0.1 }), await fitPcr(x, y, { components: 2 })]) {
        const model = load(save(fitted)) as LinearModel;
        const expected = x.map((row, i) => y[i] - model.intercept - dot(row, model.coefficients));
        expectClose(await residuals(model, x, y), expected, 1e-12);
        await expectError(() => leverage(model, x, y), 'UNSUPPORTED');
      }
    },
  },
  {
    name: 'other data are refused, and the same rows in another order are not',
    backends: ['cpu'],
    async run() {
      const { x, y, weights } = sample(200, 3);
      const model = await fitLinear(x, y);
      const nudged = (values: number[]) => values.map((value, i) => (i === 2 ? value + 1e-4 : value));
      const others = [
        [x.slice(1), y.slice(1), {}],
        [x, nudged(y), {}],
        [x, y.map((value) => value + 1e-6), {}],
        [x, [...y].reverse(), {}],
        [x.map((row, i) => (i === 5 ? nudged(row) : row)), y, {}],
        [x.map(([a, b, c]) => [b, a, c]), y, {}],
        [x.map(([a, b]) => [a, b]), y, {}],
        [x, y, { weights }],
      ] as const;
      for (const [otherX, otherY, options] of others) {
        for (const call of [residuals, leverage, summarizeRobust] as (typeof leverage)[]) {
          await expectError(() => call(model, otherX, otherY, options), 'DIFFERENT_DATA', call.name);
        }
      }
      const reversed = await leverage(model, [...x].reverse(), [...y].reverse());
      expectClose(reversed.reverse(), await leverage(model, x, y), 1e-12);
      const error = await expectError(
        () =>
          residuals(
            model,
            x,
            y.map((v, i) => (i === 150 ? Number.NaN : v)),
          ),
        'NON_FINITE',
      );
      expect(error.row).to.equal(150);
    },
  },
];
