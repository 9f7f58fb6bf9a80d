import { expect } from 'chai';
import {
  accumulate,
  elasticNetPath,
  fitElasticNetCV,
  fitGroups,
  fitLinear,
  type LinearModel,
  load,
  predictIntervals,
  save,
  solveLinear,
  summarize,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range, walsh } from '../support/arrays.ts';
import { expectClose, expectError } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { argumentsOf, checkedChoice, checkedNet, expectModel } from './checks.ts';
import { HARD_PROBLEMS } from './fits.ts';

// On orthogonal columns each coefficient is its own, or 0 where that is negative.
const x = range(16, (k) => [walsh(k, 1), walsh(k, 2), walsh(k, 4)]);
const y = x.map(([a, b, c], k) => -7 + 3 * a - 5 * b + 0.5 * c + 0.1 * walsh(k, 7));

export const positiveCases: Case[] = [
  ...Object.entries(HARD_PROBLEMS).map<Case>(([name, make], index) => ({
    name: `fits that are held positive meet the contract with ${name}`,
    backends: index === 0 ? undefined : ['cpu'],
    async run({ options }) {
      const problem = { ...make(), positive: true };
      for (const alpha of [0, 0.1])
        await expectModel(problem, await fitLinear(...argumentsOf(problem, { ...options, alpha })));
      await checkedNet({ ...problem, scale: true }, { ...options, alpha: 1e-3, l1Ratio: 0.5 });
      await checkedChoice(problem, { ...options, alphas: [0.01], l1Ratio: 1 });
    },
  })),
  {
    name: 'a positive fit holds a coefficient at exactly 0, from rows, Moments and groups, and claims no standard errors',
    async run({ options }) {
      const model = await fitLinear(x, y, { ...options, positive: true });
      const grouped = await fitGroups(x, y, { ...options, positive: true, groupBy: y.map(() => 'a') });
      for (const each of [
        model,
        solveLinear(await accumulate(x, y), { positive: true }),
        grouped.get('a') as LinearModel,
      ]) {
        expectClose(termsOf(each), [-7, 3, 0, 0.5]);
        expect(each.coefficients[1]).to.equal(0);
      }
      expect(load(save(model))).to.deep.equal(model);
      expect(summarize(model).terms[1].standardError).to.equal(null);
      await expectError(() => predictIntervals(model, x), 'UNSUPPORTED', 'held positive');
    },
  },
  {
    name: 'a positive path starts where the first positive coefficient does, and its search ends',
    backends: ['cpu'],
    async run() {
      const path = await elasticNetPath(x, y, { positive: true, l1Ratio: 1 });
      expectClose([path.alphas[0], path.alphas.length], [3, 100], 1e-12);
      expectClose(path.coefficients.data.slice(-3), [2.997, 0, 0.497]);
      const { model } = await fitElasticNetCV(
        x,
        x.map(([a]) => -a),
        { positive: true },
      );
      expect([...model.coefficients]).to.deep.equal([0, 0, 0]);
    },
  },
];
