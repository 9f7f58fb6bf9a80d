import { expect } from 'chai';
import {
  fitGroups,
  fitLinear,
  type Intervals,
  leverage,
  predictIntervals,
  residuals,
  type Summary,
  summarize,
  summarizeRobust,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError } from '../support/expect.ts';
import { Random } from '../support/random.ts';

/** Groups "a" and "b" are interleaved, and "b" lacks the kind "r". "tiny" has no rows to spare, and "bad" fails. */
function shops() {
  const random = new Random(4);
  const row = (shop: string, i: number) => {
    const [x, kind] = [random.normal(), 'pqr'[i % (shop === 'a' ? 3 : 2)]];
    return { shop, kind, x, y: (shop === 'a' ? 2 : -1) * x + random.normal(), w: random.uniform(1, 3), week: i >> 2 };
  };
  const rows = range(20, (i) => [row('a', i), row('b', i)]).flat();
  rows[6].y = Number.NaN;
  return [...rows, row('tiny', 0), { ...row('bad', 0), y: Infinity }];
}

const reading = { weights: 'w', missing: 'drop' } as const;
const call = { ...reading, target: 'y', features: ['kind', 'x'] };
const [rows, KEYS] = [shops(), ['a', 'b']];
const rowsOf = (key: string) => rows.filter(({ shop }) => shop === key);
const pick = (values: Float64Array, key: string) => values.filter((_, row) => rows[row].shop === key);
const gapless = (values: Float64Array) => values.map((value) => (Number.isNaN(value) ? -9 : value));
const fieldsOf = ({ mean, standardError, predictionSd, confidence, prediction }: Intervals<Float64Array>) => [
  ...[mean, standardError, predictionSd],
  ...[confidence, prediction].flatMap(({ lower, upper }) => [lower, upper]),
];

export const groupInferenceCases: Case[] = [
  {
    name: "each row's residual, leverage and intervals are those of its own group's fit",
    async run({ options, backend }) {
      const fits = await fitGroups(rows, { ...call, groupBy: 'shop' });
      const backends: string[] = [];
      const own = {
        ...options,
        onDiagnostics: (diagnostics: { backend: string }) => backends.push(diagnostics.backend),
      };
      const asked = { level: 0.9, weights: 'w', unknown: 'nan' } as const;
      const found = [
        await residuals(fits, rows, { ...own, ...reading }),
        await leverage(fits, rows, { ...own, ...reading }),
        ...fieldsOf(await predictIntervals(fits, rows, { ...own, ...asked })),
      ];
      expect(backends).to.deep.equal([backend, backend, backend]);
      for (const key of KEYS) {
        const model = await fitLinear(rowsOf(key), call);
        const expected = [
          await residuals(model, rowsOf(key), reading),
          await leverage(model, rowsOf(key), reading),
          ...fieldsOf(await predictIntervals(model, rowsOf(key), asked)),
        ];
        for (const [index, values] of found.entries())
          expectClose(gapless(pick(values, key)), gapless(expected[index]), 1e-9);
      }
      expect(found.map((values) => values[41])).to.deep.equal(range(9, () => Number.NaN));
      expect([found[0][40], found[1][40], found[2][40]]).to.deep.equal([0, 1, Number.NaN]);
    },
  },
  {
    name: 'each group has its summaries, and one that is too small for an estimator is listed',
    backends: ['cpu'],
    async run() {
      const fits = await fitGroups(rows, { ...call, groupBy: 'shop' });
      const errorsOf = ({ terms }: Summary) =>
        terms.flatMap(({ standardError, upper }) => (standardError === null ? [] : [standardError, upper]));
      const classical = summarize(fits, { level: 0.8 });
      expect([classical.groups.length, classical.failures[0].key]).to.deep.equal([3, 'bad']);
      for (const estimator of [{ errors: 'HC1' }, { clusters: 'week' }, { lags: 2 }] as const) {
        const { groups, failures } = await summarizeRobust(fits, rows, { ...reading, ...estimator });
        expect(groups.map(({ key }) => key)).to.deep.equal(KEYS);
        expect(failures.map(({ key, code }) => [key, code])).to.deep.equal([
          ['bad', 'NON_FINITE'],
          ['tiny', 'UNSUPPORTED'],
        ]);
        for (const [index, key] of KEYS.entries()) {
          const model = await fitLinear(rowsOf(key), call);
          const expected = await summarizeRobust(model, rowsOf(key), { ...reading, ...estimator });
          expectClose(errorsOf(groups[index].summary), errorsOf(expected) as number[], 1e-9);
          expectClose(
            errorsOf(classical.groups[index].summary),
            errorsOf(summarize(model, { level: 0.8 })) as number[],
            1e-9,
          );
        }
      }
    },
  },
  {
    name: 'inference takes keys as an array and several targets, and names the group or row at fault',
    backends: ['cpu'],
    async run() {
      const [x, groupBy] = [
        [0, 0, 1, 1, 2, 2],
        [1, 2, 1, 2, 1, 2],
      ];
      const y = [0, 1, 3, 1, 0, 4].map((value) => [value, -value]);
      const several = await fitGroups(x, y, { groupBy });
      expectClose(
        (await residuals(several, x, y, { groupBy })).data,
        [-1, 0.5, 2, -1, -1, 0.5].flatMap((e) => [e, -e]),
      );
      expectClose(
        (await predictIntervals(several, [1, 1], { groupBy: [2, 1] })).standardError.data,
        [0.5, 0.5, 2, 2].map(Math.sqrt),
      );
      await expectError(() => residuals(several, x, y), 'INVALID_OPTION', 'groupBy');

      const fits = await fitGroups(rows, { ...call, groupBy: 'shop' });
      const changed = rows.map((row, i) => (i === 3 ? { ...row, y: 7 } : row));
      await expectError(() => residuals(fits, changed, reading), 'DIFFERENT_DATA', 'group "b"');
      await expectError(() => residuals(fits, rowsOf('a'), reading), 'DIFFERENT_DATA', 'no row is of group "b"');
      await expectError(
        () => leverage(fits, [...rows, { ...rows[0], shop: 'new' }], reading),
        'DIFFERENT_DATA',
        '"new"',
      );
      await expectError(() => residuals(fits, () => [rows], reading), 'STREAM', 'memory');
      await expectError(
        () => summarizeRobust(fits, rows, { ...reading, errors: 'cluster' }),
        'INVALID_OPTION',
        'clusters',
      );
      await expectError(() => predictIntervals(fits, rows.slice(0, 41)), 'UNSUPPORTED', 'Row 40', '"tiny"');
      const fresh = [{ ...rows[0], x: null }, rows[0], { ...rows[1], kind: 'r' }];
      await expectError(() => predictIntervals(fits, fresh, { missing: 'nan' }), 'UNSEEN_LEVEL', 'Row 2', '"r"');
      const { mean } = await predictIntervals(fits, fresh, { missing: 'nan', unknown: 'nan' });
      expect([...mean].map(Number.isNaN)).to.deep.equal([true, false, true]);
      const ridge = await fitGroups(rows, { ...call, groupBy: 'shop', alpha: 1 });
      await expectError(() => summarizeRobust(ridge, rows, reading), 'UNSUPPORTED', 'penalised');
    },
  },
];
