// Files as people bring them: titled, sorted, wide, large, and corrected on the way.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { test } from './playground.ts';

const csv = (header: string, rows: number, row: (index: number) => unknown[]) =>
  `${header}\n${Array.from({ length: rows }, (_, index) => row(index).join()).join('\n')}\n`;

test('a header below a title is asked for in the words of its control @both', async ({ app, page }) => {
  // 2024 = 1 + 2·2022 − 2023, with errors of ±1 that cancel.
  const shops = ['A;1;1;3', 'B;1;1;1', 'C;4;2;8', 'D;4;2;6', 'E;3;5;3', 'F;3;5;1'];
  await app.open('file');
  await app.choose('sales.csv', `Sales by year;;;\nShop;2022;2023;2024\n${shops.join('\n')}\n`);
  await app.reaches('failed');
  await expect(app.message).toContainText(/set “Line of the column names” to “2”/i);
  await expect(app.message).toContainText('“Line of the column names” to “None”');
  await expect(app.message).not.toContainText('{');
  await expect(page.getByLabel('Line of the column names')).toBeVisible();

  await app.setOption('Line of the column names', 'second');
  await expect(app.message).toHaveText('What is under “Line of the column names” cannot be used. A number, or None.');
  await app.setOption('Line of the column names', '2');
  await app.reaches('done');
  expect(await app.terms()).toEqual(['intercept 1', '2022 2', '2023 -1']);
  await app.expectFigures({ 'Rows fitted': 6, 'R²': 1 - 6 / (118 / 3) }, 4);
});

test('any delimiter and ranges of lines can be typed, and a cell is never taken for advice', async ({ app, page }) => {
  await app.open('file');
  await app.choose('odd.txt', 'x:y\n1:3\n2:5\n7:0\n8:0\n9:0\n3:7\n4:{ header: 9 }\n5:11\n');
  await app.setOption('Delimiter', ':');
  await app.setOption('Lines to skip', '8, 4 - 6');
  await app.reaches('done');
  expect(await app.terms()).toEqual(['intercept 1', 'x 2']);

  await app.choose('advice.csv', 'x,z,y\n1,1,3\n2,{ header: 9 },5\n3,2,7\n4,6,9\n');
  await expect(page.locator('.faults')).toContainText('is "{ header: 9 }"');
  await expect(page.locator('.faults')).toContainText('add “{ header: 9 }” to “Cells that mean missing”');
});

test('a sorted file is judged by all of its rows @both', async ({ app, page }) => {
  const text = csv('id,site,x,early,late,same,y', 60_000, (row) => {
    const [isSouth, x] = [row >= 40_000, row % 7];
    const [early, late] = [row < 30_000 ? row % 5 : '', row === 59_000 ? 'ask' : row % 11];
    return [`n${row}`, isSouth ? 'south' : 'north', x, early, late, 1, 1 + 2 * x + (isSouth ? 50 : 0)];
  });
  await app.open('file');
  await app.choose('sorted.csv', text);
  await app.reaches('done');
  expect(await app.terms()).toEqual(['intercept 1', 'site=south 50', 'x 2']);
  await expect(page.getByRole('checkbox', { name: 'early 50.0% empty' })).not.toBeChecked();
  await expect(page.getByText(/^Left out/)).toHaveText(
    'Left out: id (text with over 12 different values); early (over a quarter empty); late (unreadable); ' +
      'same (always the same).',
  );
});

test('all of 80 features are fitted @both', async ({ app }) => {
  const features = Array.from({ length: 80 }, (_, j) => j + 1);
  await app.open('file');
  // Row j has only feature j, and y = 5 + j.
  const rowOf = (row: number) => [...features.map((j) => Number(j === row % 81)), 5 + (row % 81)];
  await app.choose('wide.csv', csv(`${features.map((j) => `f${j}`)},y`, 162, rowOf));
  await app.reaches('done');
  expect(await app.terms()).toEqual(['intercept 5', ...features.map((j) => `f${j} ${j}`)]);
});

test('a refit shows its fraction, and the old model cannot be saved meanwhile @both', async ({ app, page }) => {
  await app.open('file');
  await app.choose(
    'large.csv',
    csv('a,b,y', 400_000, (row) => [row % 10, row % 7, (row % 10) + (row % 13)]),
  );
  await app.reaches('done');
  const seen = await app.status.evaluateHandle((status) => {
    const [stage, bar] = [status.querySelector('.stage'), status.querySelector('progress')];
    const buttons = [...document.querySelectorAll('.results button')];
    const states: { fraction?: number; canSave: boolean }[] = [];
    new MutationObserver(() => {
      if (status.dataset.state !== 'working') return;
      const fraction = stage?.textContent === 'Fitting' ? bar?.position : undefined;
      states.push({ fraction, canSave: buttons.some((button) => button.matches(':enabled')) });
    }).observe(status, { attributes: true, subtree: true });
    return states;
  });
  const download = page.waitForEvent('download');
  await page.getByLabel('Predict').selectOption('a');
  await page.getByRole('button', { name: 'Download the model' }).click();
  const saved = readFileSync(await (await download).path(), 'utf8');
  expect(saved).toContain('"featureNames":["b","y"]');
  const states = await seen.jsonValue();
  expect(states.some(({ canSave }) => canSave)).toBe(false);
  expect(states.some(({ fraction = 0 }) => fraction > 0 && fraction < 1)).toBe(true);
});

test('a file that was corrected on disk is asked for again @both', async ({ app, page }, { outputDir }) => {
  const path = `${outputDir}/shop.csv`;
  mkdirSync(outputDir, { recursive: true });
  writeFileSync(path, 'x,y\nkg,EUR\n1,3\n2,5,0\n3,7\n4,-99\n');
  await app.open('file');
  await page.getByLabel('Choose a file').setInputFiles(path);
  await app.setOption('Cells that mean missing', '-99');
  await app.setOption('Lines to skip', '2');
  await app.reaches('failed');
  await expect(app.message).toContainText('Line 4 of shop.csv');

  writeFileSync(path, 'x,y\n1,3\n2,5\n3,7\n4,-99\n5,11\n6,13\n7,15\n8,17\n9,19\n');
  await page.getByRole('button', { name: 'Run again' }).click();
  await expect(app.message).toContainText('shop.csv has changed or moved since it was chosen');
  const chooser = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Choose it again' }).click();
  await (await chooser).setFiles(path);
  // Line 2 is now a row, and −99 still means missing.
  await expect(app.figure('Rows fitted')).toHaveText('8');
  expect(await app.terms()).toEqual(['intercept 1', 'x 2']);
});

test('Back from the sample returns to the file, with its options and columns @both', async ({ app, page }) => {
  await app.open('file');
  await page.getByRole('link', { name: 'Try a sample' }).click();
  await expect(app.figure('Rows fitted')).toHaveText('1,461');
  await page.goBack();
  await expect(page.getByText('Drop a CSV')).toBeVisible();
  await expect(app.figure('Rows fitted')).toBeHidden();

  await app.choose('mine.csv', 'y,x\n3,1\n5,2\n7,3\n-99,4\n');
  await page.getByLabel('Predict').selectOption('y');
  await app.setOption('Cells that mean missing', '-99');
  await expect(app.figure('Rows fitted')).toHaveText('3');
  await page.getByRole('link', { name: 'Try a sample' }).click();
  await expect(app.figure('Rows fitted')).toHaveText('1,461');
  await page.goBack();
  await expect(app.figure('Rows fitted')).toHaveText('3');
  await expect(page.getByText('mine.csv', { exact: true })).toBeVisible();
  expect(await app.terms()).toEqual(['intercept 1', 'x 2']);
});

test('a bad row has one number, which is its line @both', async ({ app }) => {
  await app.open('file');
  await app.choose(
    'kinds.csv',
    csv('kind,y', 8, (row) => [row === 5 ? 'Cat' : ['cat', 'dog'][row % 2], row]),
  );
  await app.reaches('failed');
  expect((await app.message.innerText()).match(/(row|line) \d+/gi)).toEqual(['line 7']);
  await expect(app.message).toContainText('add “kind” to “Columns that are text”');
  await app.setOption('Columns that are text', 'kind');
  await app.reaches('done');
});

test('advice on a pattern of dates and a repeated header works when it is typed as given', async ({ app }) => {
  const days = Array.from({ length: 28 }, (_, day) => `${day % 4 ? '' : 'day,y\n'}${day + 1}/12/17,${day}\n`);
  await app.open('file');
  await app.choose('days.csv', days.join(''));
  for (let step = 0; step < 2; step++) {
    await app.reaches('failed');
    const [, text, label] = /add “(.*?)” to “(.*?)”/i.exec(await app.message.innerText()) ?? [];
    await app.setOption(label, text);
  }
  await app.reaches('done');
  await app.expectFigures({ 'Rows fitted': 28, 'R²': 1 }, 4);
});

test('reads JSON, and a column can be left unread', async ({ app, page }) => {
  await app.open('file');
  await app.choose('rows.json', JSON.stringify([1, 2, 4, 7].map((x) => ({ x, z: x * x, y: 1 + 2 * x }))));
  await app.setOption('Columns to leave unread', 'z');
  await app.reaches('done');
  expect(await app.terms()).toEqual(['intercept 1', 'x 2']);
  await expect(page.getByRole('checkbox')).toHaveCount(2);
});
