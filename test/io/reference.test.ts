// The published results for ../shared/data/tables, from the files as they stand.
import { fitLinear, fitPca } from 'gramian';
import { openTable, readTable } from 'gramian/io';
import { expect, test } from 'vitest';
import { needingReferenceData } from '../data/sources.ts';

const referencePath = (path: string) => `../shared/data/${path}`;
const table = (name: string) => openTable(referencePath(`tables/${name}.csv`));

/** To within a unit of the last digit that was published. */
function expectPrinted(actual: Iterable<number>, printed: string): void {
  const expected = printed.split(' ');
  const values = [...actual];
  expect(values.length).toBe(expected.length);
  expected.forEach((text, j) => {
    expect(Math.abs(values[j] - Number(text))).toBeLessThan(10 ** -text.split('.')[1].length);
  });
}

const RESULTS: Record<string, () => Promise<void>> = {
  async mtcars() {
    const model = await fitLinear(table('mtcars'), { target: 'mpg', features: ['wt', 'hp'] });
    expectPrinted([model.intercept, ...model.coefficients, model.r2], '37.22727012 -3.87783074 -0.03177295 0.8268');
  },
  async USArrests() {
    const pca = await fitPca(table('USArrests'), { features: ['Murder', 'Assault', 'UrbanPop', 'Rape'], scale: true });
    expectPrinted(pca.explainedVariance.map(Math.sqrt), '1.5748783 0.9948694 0.5971291 0.4164494');
    expectPrinted(pca.components.data.subarray(0, 4), '0.5358995 0.5831836 0.2781909 0.5434321');
  },
  async penguins() {
    const features = ['bill_length_mm', 'bill_depth_mm', 'flipper_length_mm', 'body_mass_g'];
    const pca = await fitPca(table('penguins'), { features, scale: true, missing: 'drop' });
    expect(pca.count).toBe(342);
    expectPrinted(pca.components.data.subarray(0, 4), '0.4552503 -0.4003347 0.5760133 0.5483502');
  },
  async 'winequality-red'() {
    const { intercept, coefficients, r2 } = await fitLinear(table('winequality-red'), { target: 'quality' });
    expectPrinted([intercept, coefficients[7], coefficients[10], r2], '21.965208 -17.881164 0.276198 0.3606');
  },
  async co2_mm_mlo() {
    const columns = await readTable(referencePath('tables/co2_mm_mlo.csv'));
    const times = Array.from(columns['decimal date'] as Float64Array, (year) => year - 2000);
    const x = times.map((t) => [t, t * t, Math.sin(2 * Math.PI * t), Math.cos(2 * Math.PI * t)]);
    const model = await fitLinear(x, columns.average as Float64Array);
    expectPrinted(
      [model.intercept, ...model.coefficients],
      '369.52931066 1.86567296 0.01318653 2.65275188 -0.98671289',
    );
  },
  async gistemp() {
    const model = await fitLinear(table('gistemp'), { target: 'J-D', features: ['Year'] });
    expect(model.count).toBe(143);
    expectPrinted([model.intercept, ...model.coefficients], '-15.06257781 0.00775116');
    const { DJF } = await readTable(referencePath('tables/gistemp.csv'));
    expect([DJF.length, DJF[0]]).toEqual([143, Number.NaN]);
  },
};

const present = needingReferenceData(() => Object.entries(RESULTS).map(([name, run]) => ({ name, run })));
test.runIf(present.length > 0).each(Object.keys(RESULTS))('%s.csv gives its published result', (name) =>
  RESULTS[name](),
);
