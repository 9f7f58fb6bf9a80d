import { expect } from 'chai';
import { accumulate, fitLinear, load, polynomial, type Saved, save } from 'gramian';
import { type Case, topic } from '../contract/case.ts';
import { expectError } from '../support/expect.ts';
import { EXAMPLES, x, y } from './examples.ts';

type Fields = Record<string, unknown>;

const refuses = (source: unknown, ...mentions: string[]) =>
  expectError(() => load(source as string), 'BAD_FILE', ...mentions);

/** Every field of every object within a value, with the object that holds it. */
function* fieldsOf(holder: Fields, path = ''): Generator<[path: string, holder: Fields, key: string]> {
  for (const [key, value] of Object.entries(holder)) {
    yield [path + key, holder, key];
    if (typeof value === 'object' && value && !ArrayBuffer.isView(value))
      yield* fieldsOf(value as Fields, `${path}${key}.`);
  }
}

const cases: Case[] = [
  {
    name: 'a file that is cut short, or has any one character changed, is refused or means the same',
    async run() {
      const moments = await accumulate(x, y);
      const text = save(moments).trim();
      for (let at = 1; at < text.length; at++) {
        await refuses(text.slice(0, at), 'cut short');
        const changed = text.slice(0, at) + String.fromCharCode(text.charCodeAt(at) ^ 1) + text.slice(at + 1);
        // A 17th digit may change without changing its number.
        if (!sameJson(changed, text)) await refuses(changed);
      }
    },
  },
  {
    name: 'an edited, newer or foreign file gets an error that says so',
    async run() {
      const text = save(await fitLinear(x, y));
      await refuses(text.replace('"x0"', '"height"'), 'edited', 'checksum');
      await refuses(text.replace('"version":1', '"version":2'), 'version 2', 'Update gramian');
      await refuses(text + text, 'damaged');
      await refuses(' \n', 'empty');
      await refuses('model.json', '"model.json"', 'the text that save() wrote');
      await refuses('<!doctype html>', '<!doctype');
      await refuses('{"name":"gramian"}', 'not a file that save() wrote');
      await refuses(JSON.stringify(load(text)), 'JSON.stringify');
      await refuses(Uint16Array.from(text, (unit) => unit.charCodeAt(0)).buffer, 'damaged');
      await refuses(`{"format":"gramian","version":1,"value":${'['.repeat(50_000)}${']'.repeat(50_000)}}`, 'nests');
      for (const source of [undefined, null, 3, [text], Promise.resolve(text)]) await refuses(source, 'saved text');
      await expectError(() => load(text, { kind: 'pca' }), 'BAD_FILE', 'a linear model, not a PCA');
      await expectError(() => load(text, { kind: 'tree' as never }), 'INVALID_OPTION', 'kind');
    },
  },
  {
    name: 'no field of any result may be of another type, and no array of numbers of another length',
    async run({ options }) {
      for (const [name, { make }] of Object.entries(EXAMPLES)) {
        const clone = structuredClone(await make(options)) as unknown as Fields;
        for (const [path, holder, key] of fieldsOf(clone)) {
          const value = holder[key];
          const faults: unknown[] = [new Date(0)];
          if (value instanceof Float64Array) faults.push(Float64Array.of(...value, 1), Array.from(value));
          for (holder[key] of faults)
            expect(() => load(clone), `${name}: ${path}`)
              .to.throw()
              .with.property('code', 'BAD_FILE');
          holder[key] = value;
        }
      }
    },
  },
  {
    name: 'parts that contradict each other are named',
    async run({ options }) {
      const model = load(await EXAMPLES.table.make(options), { kind: 'linear' });
      const { predictor, inference } = model;
      const triangle = { ...inference.triangle, kept: [0, 1, 2, 4] };
      const fits = (await EXAMPLES.groups.make(options)) as Saved<'groups'>;
      const [first] = fits.groups;
      await refuses({ ...fits, groups: [first, first] }, 'the same key');
      await refuses({ ...fits, groups: [{ key: 7, model: { ...model, featureNames: [] } }] }, 'in group 7');
      await refuses({ ...model, r2: undefined }, 'r2 is missing');
      await refuses({ ...model, coefficients: new Float64Array(3) }, 'coefficients has size 3', '4');
      await refuses({ ...model, predictor: { ...predictor, schema: predictor.schema?.slice(1) } }, 'schema');
      await refuses({ ...model, inference: { ...inference, triangle } }, 'kept');
      await refuses({ ...model, basis: polynomial({ degree: 4 }) }, 'basis');
    },
  },
  {
    name: 'save refuses what it could not load again',
    async run() {
      const fitting = fitLinear(x, y);
      await expectError(() => save(fitting as never), 'SHAPE', 'Await');
      await expectError(() => save({} as never), 'SHAPE', 'a model or Moments');
      const model = await fitting;
      await expectError(() => save({ ...model, count: -1 } as never), 'SHAPE', 'count');
      await expectError(() => save({ ...model, fitted: new Date() } as never), 'UNSUPPORTED', 'Date');
      const large = Array(400).fill(new Uint8Array(1e6));
      await expectError(() => save({ ...model, large } as never), 'TOO_WIDE', '401 MB', '384 MB');
    },
  },
];

function sameJson(first: string, second: string): boolean {
  try {
    return JSON.stringify(JSON.parse(first)) === JSON.stringify(JSON.parse(second));
  } catch {
    return false;
  }
}

export const refusals = topic('saving', cases).map((each): Case => ({ ...each, backends: ['cpu'] }));
