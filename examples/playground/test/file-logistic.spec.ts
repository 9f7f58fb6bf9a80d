import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import expected from './fixtures.json' with { type: 'json' };
import { expectNear, type Playground, test } from './playground.ts';

const penguins = new URL('../../../node_modules/vega-datasets/data/penguins.json', import.meta.url);
const numbersOf = async (app: Playground, table: string) =>
  (await app.rows(table)).map(([, ...cells]) => cells.map((cell) => Number(cell.replace(',', ''))));

test('fits two classes as statsmodels does @both', async ({ app, page }) => {
  const birds = JSON.parse(readFileSync(penguins, 'utf8')).filter(({ Sex }: { Sex: string }) => Sex !== '.');
  await app.open('file', { analysis: 'logistic' });
  const lines = [Object.keys(birds[0]), ...birds.map(Object.values)].map((cells) => cells.slice(2));
  await app.choose('penguins.csv', lines.join('\n'));
  await app.reaches('done');
  await app.expectStatus();
  const { figures, terms, confusion } = expected.logistic;
  // Two more birds have no value at all, and such lines are blank to the reader.
  await app.expectFigures({ ...figures, 'Rows dropped': 8 }, 4);
  const found = await app.rows('Summary');
  expect(found.map(([name]) => name)).toEqual(Object.keys(terms));
  for (const [j, [estimate, error]] of Object.values(terms).entries()) {
    expectNear(Number(found[j][1]), estimate, 5);
    expectNear(Number(found[j][2]), error, 4);
  }
  expect(await numbersOf(app, 'Likeliest classes')).toEqual(confusion);
  await expect(app.figure('Accuracy')).toHaveText(`${((confusion[0][0] + confusion[1][1]) / 3.33).toFixed(1)}%`);
  await expect(page.getByText('log odds of “MALE” against “FEMALE”')).toBeVisible();
  await expect(page.locator('code')).toContainText('fitGlm(table, { family: "binomial", target: "Sex",');
});

test('fits the sample’s five classes as scikit-learn does @both', async ({ app, page }) => {
  await app.open('file', { analysis: 'logistic' });
  await page.getByRole('link', { name: 'Try a sample' }).click();
  await expect(app.figure('Rows fitted')).toHaveText('1,461');
  if (app.backend === 'webgpu') {
    // The fit takes some 200 passes, and a software adapter is slow to start each.
    test.slow();
    await page.getByLabel('Run on').selectOption('WebGPU');
    await expect(app.figure('Backend')).toHaveText(/^WebGPU/, { timeout: 240_000 });
  }
  await app.reaches('done');
  await app.expectStatus();
  const { classes, coefficients, confusion } = expected.multinomial;
  await expect(page.locator('.legend li')).toHaveText(classes);
  const [, ...found] = await numbersOf(app, 'Summary');
  for (const [j, row] of coefficients.entries())
    for (const [k, value] of row.entries()) expect(found[j][k]).toBeCloseTo(value, 4);
  expect(await numbersOf(app, 'Likeliest classes')).toEqual(confusion);
});

test('takes any two numbers for classes, and plots shares against probabilities', async ({ app, page }) => {
  await app.open('file', { analysis: 'logistic' });
  await app.choose('odds.csv', 'x,y\n0,2\n0,2\n0,2\n0,10\n1,2\n1,10\n1,10\n1,10\n');
  await app.reaches('done');
  // The odds of 10 are ⅓ and 3.
  expect(await app.terms()).toEqual(['intercept -1.09861', 'x 2.19722']);
  const chart = page.getByRole('img', { name: /^The share of rows/ });
  const diagonal = await chart.locator('[aria-label=line] path').first().getAttribute('d');
  const [left, bottom, right, top] = diagonal?.match(/[\d.]+/g)?.map(Number) ?? [];
  await expect(chart.locator('circle')).toHaveCount(2);
  for (const [k, dot] of (await chart.locator('circle').all()).entries()) {
    expect((Number(await dot.getAttribute('cx')) - left) / (right - left)).toBeCloseTo([0.25, 0.75][k]);
    expect((Number(await dot.getAttribute('cy')) - bottom) / (top - bottom)).toBeCloseTo([0.25, 0.75][k]);
  }
});

test('names the column that separates the classes, and its advice works', async ({ app, page }) => {
  await app.open('file', { analysis: 'logistic' });
  await app.choose('exam.csv', 'mark,passed\n10,no\n25,no\n40,no\n55,yes\n70,yes\n95,yes\n');
  await app.reaches('failed');
  await expect(app.message).toHaveText(
    /^The classes are separated: "mark" [^{]+ Raise “Ridge penalty α”, or untick[^{]+$/,
  );
  await page.getByLabel('Ridge penalty').press('ArrowRight');
  await expect(app.figure('Accuracy')).toHaveText('100.0%');
});

test('says why a column cannot be predicted', async ({ app, page }) => {
  const rows = Array.from({ length: 24 }, (_, row) => [row, 7, (row % 3 ? 1 : 3) / 4, row % 2, row % 2 ? row % 5 : '']);
  await app.open('file', { analysis: 'logistic' });
  await app.choose('odd.csv', ['price,fixed,share,sold,rating', ...rows].join('\n'));
  await app.reaches('done');
  const predict = (name: string) => page.getByLabel('Predict', { exact: true }).selectOption(name);
  await page.getByRole('checkbox', { name: 'rating' }).check();
  await expect(app.message).toContainText('“sold” is the same in every row that has no missing value.');
  await page.getByRole('checkbox', { name: 'rating' }).uncheck();
  await predict('price');
  await expect(app.message).toHaveText(
    '“price” has over 10 different values, which is too many classes. ' +
      'Choose another column under “Predict”, or a linear regression under “Analysis”.',
  );
  await predict('fixed');
  await expect(app.message).toContainText('“fixed” is always the same.');
  await predict('share');
  await expect(app.message).toContainText('add “share” to “Columns that are text”');
  await app.setOption('Columns that are text', 'share');
  await expect(page.getByText('log odds of “0.75” against “0.25”')).toBeVisible();
});
