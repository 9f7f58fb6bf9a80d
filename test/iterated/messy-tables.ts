// Tables with gaps, skew and rare levels, as they come in vega-datasets.
import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { type Cell, fitGlm, fitSmooth } from 'gramian';
import { type Case, topic } from '../contract/case.ts';
import { linspace } from '../support/arrays.ts';
import { expectError } from '../support/expect.ts';

const rowsOf = (name: string): Record<string, Cell>[] =>
  JSON.parse(readFileSync(`node_modules/vega-datasets/data/${name}.json`, 'utf8'));

export const messyTables: Case[] = topic('messy tables', [
  {
    name: "a smooth of films' ratings on their takings stays among the ratings",
    async run({ options }) {
      const settings = { ...options, target: 'IMDB Rating', features: ['US Gross'], missing: 'drop' as const };
      const model = await fitSmooth(rowsOf('movies'), settings);
      for (const rating of await model.predict({ 'US Gross': linspace(0, 7.6e8, 200) }))
        expect(rating).to.be.within(5, 10);
    },
  },
  {
    name: "cars' cylinders, of which only Japan builds three, are separated, though the last steps are lost in rounding",
    backends: ['cpu'],
    async run({ options }) {
      const features = ['Horsepower', 'Weight_in_lbs', 'Displacement', 'Acceleration', 'Origin'];
      const settings = { ...options, features, target: 'Cylinders', missing: 'drop' as const };
      await expectError(() => fitGlm(rowsOf('cars'), { ...settings, family: 'multinomial' }), 'SEPARATED', 'alpha');
    },
  },
]);
