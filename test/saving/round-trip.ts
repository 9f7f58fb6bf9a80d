import { expect } from 'chai';
import {
  accumulate,
  custom,
  fitLinear,
  gaussian,
  load,
  mergeMoments,
  polynomial,
  type Saved,
  save,
  solveLinear,
  summarize,
} from 'gramian';
import { type Case, topic } from '../contract/case.ts';
import { expectDigits, expectError } from '../support/expect.ts';
import { EXAMPLES, functions, rows, table, x, y } from './examples.ts';
import { outputsOf } from './use.ts';

const ON_BOTH_BACKENDS = ['linear', 'pca', 'groups', 'table-moments'];

/** Rewrites JSON with every object's keys in reverse. */
const reversingKeys = (_: string, value: unknown) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value as object).reverse()) : value;

export const roundTrips: Case[] = topic('saving', [
  ...Object.entries(EXAMPLES).map(
    ([name, { make, input }]): Case => ({
      name: `the ${name} example comes back whole from text and from a clone`,
      backends: ON_BOTH_BACKENDS.includes(name) ? undefined : ['cpu'],
      async run({ options }) {
        const result = await make(options);
        const outputs = await outputsOf(result, input);
        for (const loaded of [load(save(result), { functions }), load(structuredClone(result), { functions })]) {
          expect(loaded).to.deep.equal(result);
          expect(loaded.constructor).to.equal(result.constructor);
          expect(await outputsOf(loaded, input)).to.deep.equal(outputs);
        }
      },
    }),
  ),
  {
    name: 'without its function a custom basis loads, and predicting says how to supply it',
    backends: ['cpu'],
    async run({ options }) {
      const model = (await EXAMPLES.join.make(options)) as Saved<'linear'>;
      const loaded = load(save(model), { kind: 'linear' });
      expect(loaded.coefficients).to.deep.equal(model.coefficients);
      await expectError(() => loaded.predict(table), 'BASIS_FUNCTION', 'functions: { "ramp"');
      await expectError(() => load(save(model), { functions: { ramp: 1 as never } }), 'INVALID_OPTION', 'functions');
    },
  },
  {
    name: 'numbers that JSON lacks, and keys that look like tags, keep their bits',
    backends: ['cpu'],
    async run() {
      const bits = BigUint64Array.of(0x7ff8000000000123n, 0x8000000000000000n, 1n, 0x3ff0000000000000n);
      const notes = {
        numbers: [-0, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 5e-324, 0.1 + 0.2],
        view: new Float64Array(bits.buffer, 24, 1),
        lookalikes: [{ $number: 'NaN' }, { $$float64: '' }, JSON.parse('{"__proto__":{"a":1}}'), '\ud800'],
      };
      const text = save(Object.assign(await accumulate(x, y), { notes, odd: new Float64Array(bits.buffer) }));
      const loaded = load(text) as Saved & { notes: object; odd: Float64Array };
      expect(loaded.notes).to.deep.equal(notes);
      expect(new BigUint64Array(loaded.odd.buffer)).to.deep.equal(bits);
      // The bytes 00 00 00 00 00 00 f0 3f.
      expect(text).to.include('"view":{"$float64":"AAAAAAAA8D8="}');
    },
  },
  {
    name: 'a file loads the same after an editor or another program has saved it',
    backends: ['cpu'],
    async run() {
      const model = await fitLinear(table, { target: 'y' });
      const text = save(model);
      expect(text).to.match(/^[ -~]+\n$/);
      const windows = `\ufeff${JSON.stringify(JSON.parse(text), reversingKeys, '\t').replaceAll('\n', '\r\n')}\r\n`;
      const bytes = new TextEncoder().encode(windows);
      const respelt = text.replace('"count":24', '"count": 2.40E+1').replaceAll('/', '\\/');
      const utf16 = Uint16Array.from(windows.split(''), (unit) => unit.charCodeAt(0)).buffer;
      for (const source of [windows, bytes, bytes.buffer, utf16, JSON.parse(text), respelt]) {
        expect(load(source)).to.deep.equal(model);
      }
      expect(summarize(load(windows, { kind: 'linear' }))).to.deep.equal(summarize(model));
    },
  },
  {
    name: 'loaded Moments merge with fresh ones, whatever the order of their keys',
    backends: ['cpu'],
    async run() {
      const through = (moments: Saved) =>
        load(JSON.stringify(JSON.parse(save(moments)), reversingKeys), { kind: 'moments' });
      const basis = polynomial({ degree: 2 });
      const parts = [
        through(await accumulate([0, 1], [1, 6], { basis })),
        await accumulate([2, 3], [17, 34], { basis }),
      ];
      const model = solveLinear(mergeMoments(parts));
      expectDigits([model.intercept, ...model.coefficients], [1, 2, 3], 10);

      const named = await accumulate(table, { target: 'y' });
      expect(mergeMoments([named, through(named)]).count).to.equal(48);
    },
  },
  {
    name: 'loaded Moments of different bases or columns do not merge',
    backends: ['cpu'],
    async run() {
      const bumps = (width: number) => accumulate(x, y, { basis: gaussian({ centers: [0, 1], width }) });
      const named = (features: string[], target = 'y') => accumulate(table, { target, features });
      const ramp = (name: string) => custom({ name, evaluate: functions.ramp, outputs: 2 });
      const pairs = [
        [bumps(1), bumps(1 + 2 ** -52), 'basis'],
        [bumps(1), accumulate(x, y, { basis: polynomial({ degree: 2 }) }), 'basis'],
        [accumulate(rows, y), accumulate(x, y), 'columns'],
        [accumulate(x, y), accumulate(x, rows), 'targets'],
        [named(['größe', '$price']), named(['$price', 'größe']), 'columns'],
        [named(['größe']), named(['größe'], '$price'), 'columns'],
        [accumulate(x, y, { basis: ramp('one') }), accumulate(x, y, { basis: ramp('other') }), 'basis'],
      ] as const;
      for (const [first, second, difference] of pairs) {
        const parts = [await first, load(save(await second), { kind: 'moments' })];
        await expectError(() => mergeMoments(parts), 'INCOMPATIBLE_MOMENTS', 'Part 1', difference);
      }
    },
  },
]);
