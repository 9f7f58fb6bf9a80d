// If one of these fails, users' files have stopped working: raise the format's version, and go on reading the old one.
import { expect } from 'chai';
import { load, save } from 'gramian';
import { type Case, topic } from '../contract/case.ts';
import { expectClose } from '../support/expect.ts';
import { EXAMPLES, functions } from './examples.ts';
import { outputsOf } from './use.ts';
import frozen from './version-1.json' with { type: 'json' };

export const frozenFiles: Case[] = topic(
  'saving',
  Object.entries(EXAMPLES).map(([name, { make, input }]) => ({
    name: `the ${name} file of version 1 loads, and gives what a new fit gives`,
    backends: ['cpu'],
    async run({ options }) {
      const file = (frozen as Record<string, object>)[name];
      const loaded = load(JSON.stringify(file), { functions });
      expectClose(await outputsOf(loaded, input), await outputsOf(await make(options), input));
      expect(JSON.parse(save(loaded))).to.deep.equal(file);
    },
  })),
);
