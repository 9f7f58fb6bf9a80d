import { expect } from 'chai';
import { type Diagnostics, fitLinear, leverage, predictIntervals, residuals, score, summarizeRobust } from 'gramian';
import type { Case } from '../contract/case.ts';
import { toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectPrinted } from '../support/expect.ts';
import { Random } from '../support/random.ts';
import { errorsOf } from './checks.ts';
import { ExactInference } from './oracle.ts';

const target = 'y';
const bartlett = (lags: number) => (i: number, k: number) => Math.max(1 - Math.abs(i - k) / (lags + 1), 0);

/** Rows with a time far from 0, a category of this many levels, and weights. */
function panel(rows: number, levels: number) {
  const random = new Random(rows + levels);
  const table = range(rows, (k) => {
    const [time, level] = [1.7e12 + 1e3 * random.normal(), k % levels];
    const y = time / 500 + level + (1 + (k % 3)) * random.normal();
    return { time, kind: `k${100 + level}`, y, w: random.uniform(0.5, 2), site: Math.floor(k / 7) };
  });
  const indicators = (k: number) => range(levels - 1, (level) => Number(k % levels === level + 1));
  const x = table.map(({ time }, k) => [time, ...indicators(k)]);
  const problem = { x, y: table.map(({ y }) => y), weights: table.map(({ w }) => w) };
  return { table, problem, fit: { target, features: ['time', 'kind'], categories: ['kind'], weights: 'w' } };
}

/** What statsmodels multiplies clustered standard errors by. */
function clusterFactor(clusters: number, rows: number, terms: number): number {
  return Math.sqrt(((clusters / (clusters - 1)) * (rows - 1)) / (rows - terms));
}

export const robustCases: Case[] = [
  {
    name: 'a level with one row costs only its own term its HC3 error',
    async run({ options }) {
      const table = { x: [1, 2, 3, 4, 5, 3], kind: [...'aaaaab'], y: [1, 3, 2, 5, 4, 9] };
      const model = await fitLinear(table, { ...options, target });
      const summary = await summarizeRobust(model, table, options);
      expectDigits(errorsOf(summary).slice(0, 2), [1.1909737, 0.4152698], 6);
      expect([errorsOf(summary)[2], summary.f]).to.deep.equal([null, null]);
      expect(summary.notes.join()).to.include('Row 5');
      expect(summary.covariance?.data.map((value) => +Number.isNaN(value)).join('')).to.equal('001001111');
      const others = new ExactInference({ x: table.x.slice(0, 5).map((x) => [x]), y: table.y.slice(0, 5) });
      const plain = await summarizeRobust(model, table, { ...options, errors: 'HC0' });
      expectDigits(errorsOf(plain).slice(0, 2), others.robustErrors(0), 6);
      expect(plain.notes.join()).to.include('Row 5');
      // As the reference, that row is behind the intercept too.
      const turned = await fitLinear(table, { ...options, target, categories: { kind: ['b', 'a'] } });
      const [intercept, slope, level] = errorsOf(await summarizeRobust(turned, () => [table], options));
      expect([intercept, level]).to.deep.equal([null, null]);
      expectPrinted(slope, ['0.41527']);
    },
  },
  ...[3, 32].map<Case>((levels) => ({
    name: `every second pass is exact with a category of ${levels} levels`,
    async run({ backend, options }) {
      const { table, problem, fit } = panel(80, levels);
      const digits = backend === 'cpu' ? 7 : 6;
      const [model, exact] = [await fitLinear(table, { ...options, ...fit }), new ExactInference(problem)];
      const again = { ...options, weights: 'w', tolerance: 10 ** -digits };
      const robust = async (own: object, rows: object = table) =>
        errorsOf(await summarizeRobust(model, rows, { ...again, ...own }));
      expectDigits(await robust({}), exact.robustErrors(2), digits, 'HC3');
      for (const lags of [2, 9])
        expectDigits(await robust({ lags }), exact.correlatedErrors(bartlett(lags)), digits, 'HAC');
      const factor = clusterFactor(12, 80, levels + 1);
      const clustered = exact.correlatedErrors((i, k) => factor ** 2 * Number(table[i].site === table[k].site));
      const batches = () => [table.slice(0, 50), table.slice(50)];
      expectDigits(await robust({ clusters: 'site' }, batches), clustered, digits, 'clusters by name');
      expectDigits(await robust({ clusters: table.map(({ site }) => `s${site}`) }), clustered, digits, 'clusters');
      expectDigits(await leverage(model, table, again), exact.leverage.map(toNumber), digits, 'leverage');
      const errors = exact.residuals.map(toNumber);
      expectClose(await residuals(model, table, again), errors, 1e-5, 'residuals');
      const mae = errors.reduce((sum, error) => sum + Math.abs(error), 0) / errors.length;
      expectDigits((await score(model, table, options)).mae, mae, 5, 'score');
      const { standardError } = await predictIntervals(model, table.slice(0, 3), options);
      expectDigits(standardError, exact.errorsOfMean(problem.x.slice(0, 3)), 6, 'intervals');
      // The same model takes its indicators as a matrix too.
      const { x, y, weights } = problem;
      expectDigits(await leverage(model, x, y, { ...again, weights }), exact.leverage.map(toNumber), digits);
    },
  })),
  {
    name: 'many levels keep the checks of the rows, singletons, and a first level with no intercept',
    backends: ['cpu'],
    async run() {
      const { table, fit } = panel(79, 40);
      const rows = table.map((row) => ({ ...row, time: row.time - 1.7e12 }));
      const [model, plain] = [await fitLinear(rows, { ...fit, intercept: false }), await fitLinear(rows, fit)];
      const [found, again] = [errorsOf(await summarizeRobust(model, rows, { weights: 'w' })), { weights: 'w' }];
      const [intercept, slope] = errorsOf(await summarizeRobust(plain, rows, again));
      expectDigits(found.slice(0, 2), [slope, intercept], 6);
      expect(found.flatMap((error, j) => (error === null ? model.featureNames[j] : []))).to.deep.equal(['kind=k139']);
      const changed = (change: object) => rows.map((row, k) => (k === 9 ? { ...row, ...change } : row));
      await expectError(() => leverage(model, changed({ kind: 'k100' }), again), 'DIFFERENT_DATA');
      for (const name of ['time', 'kind', 'y'])
        await expectError(
          () => leverage(model, changed({ [name]: null }), again),
          'NON_FINITE',
          `Row 9 of column "${name}"`,
        );
    },
  },
  {
    name: 'clusters that each have a level leave the slope its error, and an error of 0 is never made up',
    async run({ options }) {
      const { table, problem, fit } = panel(96, 32);
      const again = { ...options, weights: 'w', clusters: 'kind' };
      const summary = await summarizeRobust(await fitLinear(table, fit), table, again);
      const factor = clusterFactor(32, 96, 33);
      const exact = new ExactInference(problem).correlatedErrors((i, k) => factor ** 2 * Number(i % 32 === k % 32));
      expectDigits(errorsOf(summary), exact, 6);
      expect([summary.f, summary.clusters]).to.deep.equal([null, 32]);
      // With nothing but those levels, each cluster's residuals sum to 0.
      const means = await summarizeRobust(await fitLinear(table, { ...fit, features: ['kind'] }), table, again);
      expect(new Set(errorsOf(means))).to.deep.equal(new Set([null]));
      expect(means.notes.join()).to.include('too near 0');
    },
  },
  {
    name: 'clusters and windows run on across the chunks of a stream, in one pass',
    backends: ['cpu'],
    async run() {
      // Residuals are +1 in runs of 7 rows and −1 in the next 7, and the model is the mean.
      const rows = 140_000;
      const y = Float64Array.from({ length: rows }, (_, k) => (Math.floor(k / 7) % 2 ? 4 : 6));
      const table = { kind: Array(rows).fill('a'), run: y.map((_, k) => Math.floor(k / 7)), y };
      const model = await fitLinear(table, { target, features: ['kind'] });
      const reports: Diagnostics[] = [];
      const errorOf = async (own: object) =>
        errorsOf(
          await summarizeRobust(model, [table].values(), { ...own, onDiagnostics: (each) => reports.push(each) }),
        );
      expectDigits(await errorOf({ clusters: 'run' }), Math.sqrt(49 * 20_000 * (20_000 / 19_999)) / rows, 9);
      // Of the neighbouring pairs, 6 in each run agree, and one between each two runs does not.
      expectDigits(await errorOf({ lags: 1 }), Math.sqrt(rows + 6 * 20_000 - 19_999) / rows, 9);
      expect(reports.map(({ passes }) => passes)).to.deep.equal([1, 1]);
    },
  },
  {
    name: 'many rows of many levels, clustered by those, take one pass',
    backends: ['cpu'],
    async run() {
      // Each level has x = ±1 and y = ±(2 + its sign), so its score for the slope of 2 is ±200.
      const signOf = (level: number) => (level % 2 ? 1 : -1);
      const rows = range(40_000, (k) => {
        const [level, x] = [k % 200, signOf(Math.floor(k / 200))];
        return { x, kind: `k${level}`, y: level + x * (2 + signOf(level)) };
      });
      const summary = await summarizeRobust(await fitLinear(rows, { target }), [rows].values(), { clusters: 'kind' });
      expectDigits(errorsOf(summary)[1], (clusterFactor(200, 40_000, 201) * 200 * Math.sqrt(200)) / 40_000, 9);
    },
  },
  {
    name: 'clusters and lags that cannot serve are refused by name',
    backends: ['cpu'],
    async run() {
      const table = { x: [1, 2, 3, 4, 9], y: [1, 3, 2, 5, null], site: ['a', 'a', 'b', 'b', null] };
      const model = await fitLinear(table, { target, features: ['x'], missing: 'drop' });
      const robust = (own: object) => () => summarizeRobust(model, table, { missing: 'drop', ...own });
      expect(String(await robust({ clusters: 'site' })()))
        .to.include('2 clusters')
        .and.to.include('1 and 1 DF');
      expect((await robust({ errors: 'HAC' })()).lags).to.equal(1);
      await expectError(robust({ errors: 'cluster' }), 'INVALID_OPTION', 'clusters');
      await expectError(robust({ errors: 'HC1', clusters: 'site' }), 'INVALID_OPTION', "'cluster'");
      await expectError(robust({ clusters: 'town' }), 'COLUMN', '"town"');
      await expectError(robust({ clusters: [1, 2] }), 'SHAPE', '2 labels');
      await expectError(robust({ clusters: [1, 2, 1, 2, 1, 2] }), 'SHAPE', '6 labels');
      await expectError(robust({ clusters: [1, null, 2, 2, 2] }), 'NON_FINITE', 'clusters[1]');
      await expectError(robust({ clusters: [1, 1, 1, 1, 2] }), 'INVALID_OPTION', 'two clusters');
      await expectError(robust({ lags: 4 }), 'INVALID_OPTION', 'lags');
    },
  },
];
