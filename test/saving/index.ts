import { expect } from 'chai';
import { accumulate, fitLinear, fitPca, load, polynomial, save } from 'gramian';
import { type Case, topic } from '../contract/case.ts';

export const savingContract: Case[] = topic('saving', [
  {
    name: 'models and Moments come back whole from text and from a clone',
    async run({ options }) {
      const [x, y] = [
        [1, 2, 3, 4, 5],
        [1, 3, 2, 5, 4],
      ];
      const basis = polynomial({ degree: 2 });
      const rows = x.map((value, i) => [value, y[i]]);
      for (const result of [
        await fitLinear(x, y, { ...options, basis }),
        await fitLinear(x, rows, options),
        await fitPca(rows, options),
        await accumulate(x, y, options),
      ]) {
        expect(load(save(result))).to.deep.equal(result);
        expect(load(structuredClone(result))).to.deep.equal(result);
      }
    },
  },
]);
