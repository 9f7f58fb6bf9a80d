import { expect } from 'chai';
import { bspline, fitGroups, join, polynomial } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose } from '../support/expect.ts';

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
];
