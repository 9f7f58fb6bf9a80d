// If one of these fails, users' files have stopped working: raise the format's version, and go on reading the old one.

import { expect } from 'chai';
import { load, save } from 'gramian';
import { type Case, topic } from '../contract/case.ts';
import { expectClose } from '../support/expect.ts';
import { EXAMPLES, functions } from './examples.ts';
import { outputsOf } from './use.ts';
import frozen from './version-1.json' with { type: 'json' };
import frozenLevels from './version-1-levels.json' with { type: 'json' };

/** Fits that would now have other columns. Their rows were of the kinds a, b and c, with means of 10, 20 and 30. */
const EARLIER_LEVELS = {
  'no intercept': [
    ['a', 'b', 'c'],
    [0, 20, 30],
  ],
  'a declared level with no rows': [
    ['a', 'b', 'c'],
    [25, 20, 30],
  ],
  'one level': [['a'], [10]],
} as const;

const levelCase: Case = {
  name: 'files of version 1 keep the columns that their categories had',
  async run({ options }) {
    for (const [name, [kind, expected]] of Object.entries(EARLIER_LEVELS)) {
      const model = load(frozenLevels[name as keyof typeof frozenLevels], { kind: 'linear' });
      expectClose((await model.predict({ kind }, options)) as Float64Array, expected);
    }
  },
};

export const frozenFiles: Case[] = topic('saving', [
  levelCase,
  ...Object.entries(EXAMPLES).map<Case>(([name, { make, input }]) => ({
    name: `the ${name} file of version 1 loads, and gives what a new fit gives`,
    backends: ['cpu'],
    async run({ options }) {
      const file = (frozen as Record<string, object>)[name];
      const loaded = load(JSON.stringify(file), { functions });
      expectClose(await outputsOf(loaded, input), await outputsOf(await make(options), input));
      expect(JSON.parse(save(loaded))).to.deep.equal(file);
    },
  })),
]);
