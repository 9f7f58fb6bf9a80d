import { expect } from 'chai';
import {
  fitGlm,
  type GlmModel,
  leverage,
  load,
  predictBatches,
  predictIntervals,
  predictInto,
  residuals,
  type Summary,
  save,
  score,
  summarize,
  summarizeRobust,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError } from '../support/expect.ts';
import { Random } from '../support/random.ts';
import { fitProblem, plainProblem } from './problems.ts';

const errorsOf = ({ terms }: Summary) => terms.map((term) => term.standardError);

export const glmInferenceCases: Case[] = [
  {
    name: "a saturated table has Woolf's standard errors, and prints as a GLM",
    backends: ['cpu'],
    async run() {
      const model = await fitGlm([0, 1], [0.25, 0.75], { family: 'binomial', weights: [4, 8] });
      const summary = summarize(model);
      expectDigits(errorsOf(summary), [Math.sqrt(1 + 1 / 3), Math.sqrt(1 + 1 / 3 + 1 / 6 + 1 / 2)], 6);
      expectDigits(summary.covariance?.data[1] ?? null, -4 / 3, 6);
      for (const words of ['z value', 'Family: binomial', 'Deviance:', 'Wald chi-squared'])
        expect(String(summary)).to.include(words);
      const { confidence } = await predictIntervals(model, [0]);
      expectDigits(confidence.upper, 1 / (1 + 3 * Math.exp(-1.959963985 * Math.sqrt(4 / 3))), 6);
    },
  },
  {
    name: "a row's residual is from its level's mean, and its leverage is its share of that level",
    backends: ['cpu'],
    async run() {
      const rows = [1, 5, Number.NaN, 2, 9, 4].map((y, i) => ({ kind: i < 3 ? 'a' : 'b', y }));
      for (const family of ['poisson', 'gamma'] as const) {
        const model = await fitGlm(rows, { family, target: 'y', missing: 'drop' });
        const [errors, shares] = await Promise.all([
          residuals(model, rows, { missing: 'drop' }),
          leverage(model, rows, { missing: 'drop' }),
        ]);
        expect([errors[2], shares[2]]).to.deep.equal([Number.NaN, Number.NaN]);
        expectClose(errors.filter(Number.isFinite), [-2, 2, -3, 4, -1]);
        expectClose(shares.filter(Number.isFinite), [1 / 2, 1 / 2, 1 / 3, 1 / 3, 1 / 3]);
        await expectError(() => residuals(model, rows.slice(3)), 'DIFFERENT_DATA');
      }
    },
  },
  {
    name: "robust errors of a level's rate follow from its residuals, in memory, in a stream and once saved",
    backends: ['cpu'],
    async run() {
      const rows = [1, 5, 0, 2, 9, 3].map((count, i) => ({ kind: i < 3 ? 'a' : 'b', count, exposure: Math.log(2) }));
      const model = await fitGlm(rows, { family: 'poisson', target: 'count', offset: 'exposure' });
      // The variance of a log mean is Σe²/(Σy)², and HC3 divides each e by 1 − 1/3.
      const [a, b] = [14 / 36, (64 + 169 + 25) / 9 / 196];
      const expected = [Math.sqrt(a), Math.sqrt(a + b)];
      expectDigits(errorsOf(await summarizeRobust(model, rows, { errors: 'HC0' })), expected, 6);
      const again = load(save(model), { kind: 'glm' }) as GlmModel;
      expectDigits(
        errorsOf(await summarizeRobust(again, () => [rows.slice(0, 2), rows.slice(2)])),
        expected.map((error) => 1.5 * error),
        6,
      );
      await expectError(
        () =>
          summarizeRobust(
            model,
            rows.map((row) => ({ ...row, count: 2 })),
          ),
        'DIFFERENT_DATA',
      );
      const batches = [];
      for await (const means of predictBatches(model, [rows.slice(0, 1), rows.slice(5)])) batches.push(...means);
      expectClose(batches, [2, 14 / 3]);
    },
  },
  {
    name: "a score gives new rows' deviance and accuracy, and refuses a class that the model lacks",
    async run({ options }) {
      const y = ['no', 'no', 'no', 'yes', 'no', 'yes', 'yes', 'yes'];
      for (const family of ['binomial', 'multinomial'] as const) {
        const model = await fitGlm(
          range(8, (i) => i >> 2),
          y,
          { family },
        );
        const found = await score(model, [0, 1, 1, Number.NaN], ['no', 'no', 'yes', 'no'], {
          ...options,
          weights: [1, 2, 5, 1],
          missing: 'drop',
        });
        const deviance = -2 * (6 * Math.log(0.75) + 2 * Math.log(0.25));
        expectDigits(
          [found.count, found.deviance, found.meanDeviance, found.accuracy as number],
          [3, deviance, deviance / 8, 0.75],
          6,
        );
        await expectError(() => score(model, [0], ['maybe']), 'UNSEEN_LEVEL', 'y[0] is "maybe"', '"no", "yes"');
      }
      const counts = await fitGlm([0, 1], [1, 2], { family: 'poisson' });
      await expectError(() => score(counts, [0], [-1]), 'OUT_OF_RANGE', 'y[0] is -1');
    },
  },
  {
    name: 'a level or a class that only left-out rows have stops neither a score nor robust errors',
    async run({ options }) {
      const table = { kind: [...'aaaabbbbcb'], y: [...'nnnynyyynz'], count: [1, 1, 1, 1, 1, 1, 1, 1, 0, 0] };
      const given = { ...options, weights: 'count' };
      const model = await fitGlm(table, { weights: 'count', family: 'binomial', target: 'y' });
      expectDigits((await score(model, table, given)).deviance, -2 * (6 * Math.log(0.75) + 2 * Math.log(0.25)), 6);
      const { terms } = await summarizeRobust(model, table, { ...given, errors: 'HC0' });
      expectDigits(terms[1].standardError as number, Math.sqrt(1 + 1 / 3 + 1 + 1 / 3), 6);
      for (const [row, finding] of [
        [8, '"c", which the fitted rows never had'] as const,
        [9, '"z", which is none'] as const,
      ]) {
        const counted = { ...table, count: table.count.map((count, i) => (i === row ? 1 : count)) };
        await expectError(() => score(model, counted, given), 'UNSEEN_LEVEL', `Row ${row}`, finding);
      }
    },
  },
  {
    name: 'a penalised or multinomial fit has no classical inference, and says so',
    backends: ['cpu'],
    async run() {
      const problem = plainProblem(new Random(1), 'multinomial');
      const multinomial = await fitProblem(problem, {});
      await expectError(() => summarize(multinomial), 'UNSUPPORTED', 'multinomial');
      await expectError(() => predictInto(multinomial as never, problem.x, {} as never), 'UNSUPPORTED', 'GLM');
      const ridge = await fitGlm(problem.x, problem.y, { family: 'poisson', alpha: 1 });
      expect(errorsOf(summarize(ridge))).to.deep.equal([null, null, null]);
      await expectError(() => predictIntervals(ridge, problem.x), 'UNSUPPORTED', 'penalised');
      await expectError(() => summarizeRobust(ridge, problem.x, problem.y), 'UNSUPPORTED', 'penalised');
    },
  },
];
