import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect } from '@playwright/test';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { bundle } from '../../../scripts/bundle.ts';
import expected from './fixtures.json' with { type: 'json' };
import { expectNear, type Playground, test } from './playground.ts';

/** y = 1 + 2a − 3b, with errors of ±½ that cancel at each (a, b). */
const a = [0, 0, 1, 1, 0, 0, 2, 2];
const b = [0, 0, 0, 0, 1, 1, 3, 3];
const y = a.map((_, row) => 1 + 2 * a[row] - 3 * b[row] + (row % 2) - 0.5);
const parquet = fileURLToPath(new URL('plane.parquet', import.meta.url));

async function expectPlane(app: Playground, names: string[]) {
  await app.reaches('done');
  const terms = (await app.rows('Summary')).map(([name, estimate]) => [name, Number(estimate)]);
  expect(terms).toEqual([
    ['intercept', 1],
    [names[0], 2],
    [names[1], -3],
  ]);
  await app.expectFigures({ 'Rows fitted': 8, 'Residual SD': Math.sqrt(2 / 5) }, 4);
}

test('summarises the sample as statsmodels does @both', async ({ app, page }) => {
  await app.open('file', { sample: 'weather', target: 2, features: '1.3.4.5' });
  await app.reaches('done');
  await app.expectStatus();
  await app.expectFigures(expected.weather.figures, 4);
  const rows = await app.rows('Summary');
  expect(rows.map(([name]) => name)).toEqual(Object.keys(expected.weather.terms));
  for (const [j, [estimate, error, lower]] of Object.values(expected.weather.terms).entries()) {
    expectNear(Number(rows[j][1]), estimate, 5);
    expectNear(Number(rows[j][2]), error, 4);
    expectNear(Number(rows[j][5]), lower, 4);
  }
  await expect(page.getByRole('img', { name: /^Residuals/ }).locator('circle')).toHaveCount(1461);

  await page.getByRole('checkbox', { name: 'weather' }).press('Space');
  await app.reaches('done');
  expect(await app.rows('Summary')).toHaveLength(4);
  expect(page.url()).toMatch(/sample=weather&target=2&features=1\.3\.4$/);
});

test('odd names stay text, and the code and the saved model repeat the fit', async ({ app, page }, { outputDir }) => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: It must not be read as one.
  const names = ['<img src=x> & <b>a</b>', 'b"]}); `${1}` \\ */', "y's"];
  const fileName = `it's <i>"mine".csv`;
  const lines = [
    names.map((name) => `"${name.replaceAll('"', '""')}"`),
    ...y.map((_, i) => [a[i], b[i], y[i]]),
    [5, '', 7],
  ];
  const text = `${lines.join('\n')}\n`;
  await app.open('file');
  const dataTransfer = await page.evaluateHandle(
    ([text, name]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [text, fileName],
  );
  await page.getByText('Drop a CSV').dispatchEvent('drop', { dataTransfer });
  await expectPlane(app, names);
  await expect(app.figure('Rows dropped')).toHaveText('1');
  await expect(page.getByText(fileName, { exact: true })).toBeVisible();
  await expect(page.locator('main').locator('img, b, i')).toHaveCount(0);
  expect(new URL(page.url()).hash).toBe('#file');

  mkdirSync(outputDir, { recursive: true });
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Download the model' }).press('Enter');
  await (await download).saveAs(`${outputDir}/model.json`);
  writeFileSync(`${outputDir}/${fileName}`, text);
  const ending = `import { load } from 'gramian';
    import { readFileSync } from 'node:fs';
    const saved = load(readFileSync('model.json', 'utf8'));
    console.log(JSON.stringify([model.featureNames, ...model.coefficients, ...(await saved.predict([[10, 1]]))]));`;
  writeFileSync(`${outputDir}/playground-code.js`, (await page.locator('code').innerText()) + ending);
  const program = await bundle(`${outputDir}/playground-code.js`);
  const output = execFileSync(process.execPath, [program], { cwd: outputDir, encoding: 'utf8' });
  const [features, ...numbers] = JSON.parse(output.trim().split('\n').at(-1) as string);
  expect(features).toEqual(names.slice(0, 2));
  expect(numbers).toEqual([2, -3, 18].map((value) => expect.closeTo(value, 10)));

  await page.getByLabel('Rows with a missing value').selectOption('Stop and name the row');
  await app.reaches('failed');
  await expect(app.message).toHaveText(
    /^Line 10 of it's .*\.csv, column "b.*", is missing\. Remove that row or set “Rows with a missing value” to “Leave them out”\.$/,
  );
  await expect(page.locator('.results')).toHaveAttribute('inert');
});

test('reads Arrow and Parquet, and says what is wrong with other files', async ({ app, page }) => {
  await app.open('file');
  await app.choose('plane.arrow', tableToIPC(tableFromArrays({ a, b, y }), 'file'));
  await expectPlane(app, ['a', 'b']);

  await app.choose('cut.parquet', readFileSync(parquet).subarray(0, 400));
  await app.reaches('failed');
  await expect(app.message).toContainText('cut.parquet');
  await expect(page.getByRole('region', { name: 'Summary' })).toBeHidden();
  await app.choose('header.csv', 'a,b\n');
  await expect(app.message).toHaveText('header.csv has no rows.');
  await app.choose('words.csv', 'kind,place\ncat,home\ndog,park\n');
  await expect(app.message).toHaveText('This file has no column of numbers to predict.');

  await page.getByLabel('Choose a file').setInputFiles(parquet);
  await expectPlane(app, ['a', 'b']);
  await page.getByRole('button', { name: 'Clear' }).click();
  await expect(app.message).toHaveText('Choose at least one column to predict from.');
});

test('reading options reach the fit and the code', async ({ app, page }) => {
  await app.open('file');
  // One unit a day if the day comes first. A date counts in milliseconds.
  await app.choose('days.csv', 'day,y\n01/02/2024,1\n02/02/2024,2\n03/02/2024,3\n04/02/2024,4\n');
  await app.reaches('failed');
  await expect(app.message).toContainText(/add “Day first” to “Dates”/i);
  await app.setOption('Dates', 'Day first');
  await app.reaches('done');
  expectNear(Number((await app.rows('Summary'))[1][1]), 1 / 86_400_000, 6);
  await expect(page.locator('code')).toContainText('openTable("./days.csv", {"dates":["dmy"]})');

  await app.choose('bare.csv', `${y.map((_, row) => [a[row], b[row], y[row]]).join('\n')}\n1,?,2\n`);
  await app.reaches('failed');
  await app.setOption('Line of the column names', 'none');
  await app.setOption('Cells that mean missing', '?');
  await expectPlane(app, ['x0', 'x1']);
  await expect(page.locator('code')).toContainText('openTable("./bare.csv", {"header":false,"na":["?"]})');
});

test('a polynomial raises the numbers and leaves the categories', async ({ app, page }) => {
  await app.open('file', { degree: 2 });
  const rows = [0, 1, 2, 3, 4, 5].map((x) => [x, x % 2 ? 'odd' : 'even', 4 - x + 2 * x * x + 7 * (x % 2)]);
  await app.choose('bowl.csv', `x,kind,y\n${rows.join('\n')}\n`);
  await app.reaches('done');
  const terms = (await app.rows('Summary')).map(([name, estimate]) => `${name} ${Number(estimate)}`);
  expect(terms).toEqual(['intercept 4', 'x -1', 'x^2 2', 'kind=odd 7']);
  await expect(page.locator('code')).toContainText(
    'basis: join([ { columns: ["x"], basis: polynomial({ degree: 2 }) }, { columns: ["kind"] }, ]),',
  );
});

/** price = 100,000 + 2,000·area + 50,000 with three rooms. */
const houses = [40, 55, 70, 85, 100, 115, 130, 145].map((area, row) => {
  const rooms = 2 + (row % 2);
  return { area, rooms, price: 100_000 + 2000 * area + 50_000 * (rooms - 2) };
});

test('a number can be made a category, and the choice of columns outlasts that', async ({ app, page }) => {
  await app.open('file');
  const lines = houses.map(({ area, rooms, price }, row) => [price, area, rooms, row % 3]);
  await app.choose('houses.csv', `price,area,rooms,floor\n${lines.join('\n')}\n`);
  await app.reaches('done');
  await page.getByLabel('Predict').selectOption('price');
  await page.getByRole('checkbox', { name: 'floor' }).uncheck();
  await app.setOption('Columns that are text', 'rooms');
  await expect.poll(() => app.terms()).toEqual(['intercept 100000', 'area 2000', 'rooms=3 50000']);

  const chart = page.getByRole('img', { name: /^Observed/ });
  const labels = chart.locator('[aria-label="y-axis tick label"] text');
  await expect(labels.filter({ hasText: /^300K$/ })).toHaveCount(1);
});

test('long axis labels are neither cut nor run together', async ({ app, page }) => {
  await app.open('file');
  await app.choose('far.csv', `a,y\n${y.map((value, row) => [a[row], value - 123_456_789]).join('\n')}\n`);
  await app.reaches('done');
  const chart = page.getByRole('img', { name: /^Observed/ });
  const labels = await chart.locator('[aria-label="y-axis tick label"] text').all();
  const texts = await Promise.all(labels.map((label) => label.textContent()));
  expect(new Set(texts).size).toBe(Math.max(texts.length, 3));
  const edge = (await chart.boundingBox())?.x as number;
  for (const label of labels) expect((await label.boundingBox())?.x).toBeGreaterThanOrEqual(edge);
  const spans = await chart
    .locator('[aria-label="x-axis tick label"] text')
    .evaluateAll((all) =>
      all.map((label) => label.getBoundingClientRect()).flatMap(({ left, right }) => [left, right]),
    );
  const ends = [edge, ...spans, edge + ((await chart.boundingBox())?.width as number)];
  expect(spans).not.toHaveLength(0);
  expect(ends).toEqual(ends.toSorted((first, second) => first - second));
});

test('a target with gaps is still the first choice, and a month is a date', async ({ app, page }) => {
  await app.open('file');
  const lines = [1, 2, 3, 4, 5, 6, 7, 8, 9].map((x) => [x * x, x % 3 ? 1 + 2 * x * x : '', `2000-0${x}`]);
  await app.choose('gaps.csv', `x,y,when\n${lines.join('\n')}\n`);
  await app.reaches('done');
  await expect(page.locator('code')).toContainText('target: "y", features: ["x", "when"],');
  await expect(app.figure('Rows fitted')).toHaveText('6');
});

test('a link may give only the target, or only the features', async ({ app, page }) => {
  await app.open('file', { sample: 'weather', target: 2 });
  await expect(page.locator('code')).toContainText(
    'target: "temp_max", features: ["date", "precipitation", "temp_min"',
  );
  await app.open('file', { sample: 'weather', features: '1.3' });
  await expect(page.locator('code')).toContainText('target: "wind", features: ["precipitation", "temp_min"],');
});

test('names, notes, dates and unreadable columns do not spoil the first fit', async ({ app, page }) => {
  await app.open('file');
  const lines = houses.map(({ area, rooms, price }, row) => [
    ...[`house ${'abcdefgh'[row]}`, area, rooms, row < 2 ? ['damp', 'noisy'][row] : '', row === 3 ? 'ask' : row, price],
    `2024-0${1 + (row % 3)}-15`,
  ]);
  await app.choose('sheet.csv', `name,area,rooms,notes,tax,price,sold\n${lines.join('\n')}\n`);
  await app.reaches('done');
  await expect(page.locator('code')).toContainText('target: "price", features: ["area", "rooms", "sold"],');
  expect((await app.terms()).slice(1, 3)).toEqual(['area 2000', 'rooms 50000']);
  for (const name of ['notes text, 75.0% empty', 'sold date, in ms', 'tax unreadable'])
    await expect(page.getByRole('checkbox', { name })).toBeVisible();
  await expect(page.getByText(/^Line 5 of sheet.csv, column "tax", is "ask"/)).toBeVisible();

  await expect(page.getByText('add “ask” to “Cells that mean missing”')).toBeVisible();
  await expect(page.getByText('Left out: name, notes (text that seldom repeats); tax (unreadable).')).toBeVisible();
  await app.setOption('Cells that mean missing', 'ask');
  await expect(app.figure('Rows dropped')).toHaveText('1');
});

test('a row of totals stops the fit, until it is skipped or kept', async ({ app, page }) => {
  await app.open('file');
  const lines = y.map((_, row) => [row < 7 ? `n${row}` : 'Total', a[row], b[row], y[row]]);
  await app.choose('sums.csv', `name,a,b,y\n${lines.join('\n')}\n`);
  await app.reaches('failed');
  await expect(app.message).toContainText(/add “9” to “Lines to skip”/i);
  await page.getByLabel('Rows that look like totals').selectOption('Keep them');
  await expectPlane(app, ['a', 'b']);
});
