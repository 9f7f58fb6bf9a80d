import { expect } from 'chai';
import { bspline, fitGroups, join, load, polynomial, save } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError } from '../support/expect.ts';

const EFFECTS: Record<string, number> = { a: 1, b: 10, c: 30 };
const KINDS = Object.keys(EFFECTS);
/** Each group is named after the levels that it has. */
const GROUPS = ['abc', 'ab', 'bc', 'b', 'a'];

const rows = GROUPS.flatMap((group) =>
  range(12, (t) => ({ group, t, kind: group[t % group.length], y: t + EFFECTS[group[t % group.length]] })),
);

export const levelCases: Case[] = [
  {
    name: 'under any basis, a group predicts the levels that it had and no others',
    backends: ['cpu'],
    async run() {
      const quadratic = polynomial({ degree: 2 });
      const line = join([{ columns: 't' }, { columns: 'kind', basis: quadratic }]);
      for (const basis of [quadratic, line, bspline({ count: 3 })]) {
        const fits = await fitGroups(rows, { target: 'y', groupBy: 'group', basis });
        for (const group of GROUPS) {
          const points = KINDS.map((kind) => ({ group, kind, t: 5 }));
          const values = await fits.predict(points, { unknown: 'nan' });
          expect(KINDS.filter((_, at) => !Number.isNaN(values[at])).join('')).to.equal(group);
          expectClose(
            values.filter(Number.isFinite),
            [...group].map((kind) => 5 + EFFECTS[kind]),
          );
        }
      }
    },
  },
  {
    name: 'a list of columns gives a key for each of their combinations',
    async run({ options }) {
      const table = range(24, (k) => {
        const [shop, year, x] = ['ns'[k % 2], 2023 + (k % 3), Math.floor(k / 6)];
        return { shop, x, year, y: (year - 2022) * x + (shop === 's' ? 10 : 0) };
      });
      const all = { ...options, target: 'y', groupBy: ['shop', 'year'] };
      for (const data of [table, () => [table.slice(0, 2), table.slice(2)]]) {
        const fits = load(save(await fitGroups(data, all)), { kind: 'groups' });
        expect(fits.groups.map(({ key }) => key).slice(0, 2)).to.deep.equal([
          ['n', 2023],
          ['s', 2024],
        ]);
        expect([fits.groups.length, fits.has(['s', 2025n]), fits.has(['s', '2025'])]).to.deep.equal([6, true, false]);
        expect(fits.get(['s', 2025]).featureNames).to.deep.equal(['x']);
        expectClose((await fits.predict({ x: [1, 1], year: [2025, 2023], shop: ['s', 'n'] })) as Float64Array, [13, 1]);
        await expectError(() => fits.predict([{ x: 1, year: 1999, shop: 's' }]), 'UNSEEN_LEVEL', '["s", 1999]');
      }
      const gap = [...table, { ...table[0], year: null }];
      await expectError(() => fitGroups(gap, all), 'NON_FINITE', 'Row 24 of column "year"');
      expect((await fitGroups(gap, { ...all, missing: 'drop' })).diagnostics.droppedRows).to.equal(1);
      await expectError(() => fitGroups(table, { ...all, groupBy: ['shop', 'yr'] }), 'COLUMN', '"yr"');
    },
  },
];
