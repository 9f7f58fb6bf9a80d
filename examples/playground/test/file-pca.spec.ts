import { readFileSync } from 'node:fs';
import { expect, type Page } from '@playwright/test';
import { tableFromArrays, tableToIPC } from '@uwdata/flechette';
import expected from './fixtures.json' with { type: 'json' };
import { test } from './playground.ts';

const penguins = new URL('../../../node_modules/vega-datasets/data/penguins.json', import.meta.url);
const scores = (page: Page) => page.getByRole('img', { name: /^Scores/ });

/** Each entry of the legend, with how many dots have its colour. */
async function dotsByLabel(page: Page) {
  const fills = await scores(page)
    .locator('circle')
    .evaluateAll((dots) => dots.map((dot) => dot.getAttribute('fill')));
  const swatches = await page
    .locator('.legend li')
    .evaluateAll((items) => items.map((item) => [item.textContent, item.style.getPropertyValue('--swatch')]));
  return Object.fromEntries(swatches.map(([label, colour]) => [label, fills.filter((fill) => fill === colour).length]));
}

test('matches scikit-learn, and colours the scores by any column @both', async ({ app, page }) => {
  const birds = JSON.parse(readFileSync(penguins, 'utf8'));
  await app.open('file', { analysis: 'pca' });
  await app.choose('penguins.csv', [Object.keys(birds[0]), ...birds.map(Object.values)].join('\n'));
  await app.reaches('done');
  await app.expectStatus();
  const { variances, loadings } = expected.penguins;
  const figures = {
    'Rows fitted': 342,
    'Rows dropped': 2,
    'First variance': variances[0],
    'Second variance': variances[1],
  };
  await app.expectFigures(figures, 5);
  const rows = await app.rows('Loadings');
  for (const k of [0, 1])
    for (const [j, value] of loadings[k].entries()) expect(Number(rows[j][k + 1])).toBeCloseTo(value, 3);
  // A bird of unknown sex is still a row of the PCA.
  expect(await dotsByLabel(page)).toMatchObject({ FEMALE: 165, MALE: 168, 'Other or missing': 8 });

  await page.getByLabel('Colour by').selectOption('Species');
  await expect.poll(() => dotsByLabel(page)).toEqual({ Adelie: 151, Chinstrap: 68, Gentoo: 123 });

  await page.getByLabel('Colour by').selectOption('Body Mass (g)');
  await app.reaches('done');
  const ranges = Object.entries(await dotsByLabel(page));
  expect(ranges).toHaveLength(6);
  for (const [label, dots] of ranges) {
    const [from, to = Infinity] = label.replace('Under', '0').match(/\d+/g)?.map(Number) ?? [];
    const masses = birds.map((bird: Record<string, number>) => bird['Body Mass (g)'] ?? Number.NaN);
    expect(
      masses.filter((mass: number) => mass >= from && mass < to),
      label,
    ).toHaveLength(dots as number);
  }
  await app.expectFigures(figures, 5);
  await expect(page.locator('code')).toContainText('components: 4, scale: true, missing: "drop",');
});

const jsonLines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');

test('takes a column of vectors from Parquet, Arrow and JSON @both', async ({ app, page }) => {
  const birds: { Species: string }[] = JSON.parse(readFileSync(penguins, 'utf8'));
  // Two birds were not measured. Their vectors are null in Parquet and Arrow, and hold nulls in JSON.
  const rows = birds.map((bird) => ({ Species: bird.Species, size: Object.values(bird).slice(2, 6) }));
  const columns = { Species: rows.map((row) => row.Species), size: rows.map(({ size }) => (size[0] ? size : null)) };
  const files = {
    'birds.parquet': readFileSync(new URL('vectors.parquet', import.meta.url)),
    'birds.arrow': tableToIPC(tableFromArrays(columns), { format: 'file' }) as Uint8Array,
    'birds.jsonl': jsonLines(rows),
  };
  const { variances, loadings } = expected.penguins;
  await app.open('file', { analysis: 'pca' });
  for (const [name, contents] of Object.entries(files)) {
    await app.choose(name, contents);
    await expect(page.locator('code')).toContainText(name);
    await app.expectStatus();
    await expect(page.getByRole('checkbox', { name: 'size vectors of 4, 0.6% empty' })).toBeChecked();
    await app.expectFigures({ 'Rows dropped': 2, 'First variance': variances[0], 'Second variance': variances[1] }, 5);
    const found = await app.rows('Loadings');
    expect(found.map(([term]) => term)).toEqual(['size[0]', 'size[1]', 'size[2]', 'size[3]']);
    for (const [j, value] of loadings[0].entries()) expect(Number(found[j][1])).toBeCloseTo(value, 3);
    expect(await dotsByLabel(page)).toEqual({ Adelie: 151, Chinstrap: 68, Gentoo: 123 });
  }
});

test('counts a vector by its length, and says which vectors it leaves out', async ({ app, page }) => {
  const rows = [1, 2, 3, 5, 8].map((k) => ({
    tokens: Array(k).fill(1),
    same: [1, 2],
    embedding: Array.from({ length: 1024 }, (_, j) => Math.sin(k * j)),
    late: k,
  }));
  await app.open('file', { analysis: 'pca' });
  await app.choose('texts.jsonl', jsonLines(rows));
  await app.reaches('done');
  await expect(page.getByText(/^Left out/)).toHaveText(
    'Left out: tokens (vectors of different lengths); same (always the same); late (past the first 1,000).',
  );
  expect(await app.rows('Loadings')).toHaveLength(1024);
  await expect(page.getByLabel('Colour by').locator('option')).toHaveText(['Nothing', 'late']);
});

test('a regression takes a vector too, and keeps it out of the polynomial', async ({ app }) => {
  const rows = Array.from({ length: 12 }, (_, x) => {
    const v = [x % 3, (x * x) % 5];
    return { x, y: 1 + 2 * x + 3 * x * x + 4 * v[0] + 5 * v[1], v };
  });
  await app.open('file', { degree: 2 });
  await app.choose('mixed.json', JSON.stringify(rows));
  await app.reaches('done');
  expect(await app.terms()).toEqual(['intercept 1', 'x 2', 'x^2 3', 'v[0] 4', 'v[1] 5']);
});

test('many rows keep their colours, each on its own side', async ({ app, page }) => {
  const rows = Array.from({ length: 20_000 }, (_, row) =>
    [row < 10_000 ? 'left' : 'right', (row % 101) + (row < 10_000 ? 0 : 500), row % 97].join(),
  );
  await app.open('file', { analysis: 'pca', columns: 'raw' });
  await app.choose('sides.csv', `side,a,b\n${rows.join('\n')}\n`);
  await app.reaches('done');
  const halves = await scores(page)
    .locator('canvas')
    .evaluate((canvas: HTMLCanvasElement) => {
      const { width, height } = canvas;
      const { data } = (canvas.getContext('2d') as CanvasRenderingContext2D).getImageData(0, 0, width, height);
      const colours = [new Set(), new Set()];
      for (let at = 0; at < data.length; at += 4)
        if (data[at + 3] > 0)
          colours[Number((at / 4) % width > width / 2)].add(data[at] > data[at + 2] ? 'pink' : 'blue');
      return colours.map((half) => [...half]);
    });
  expect(halves).toEqual([['blue'], ['pink']]);
  await expect(page.locator('.legend li')).toHaveText(['left', 'right']);
});

test('each analysis keeps its own columns, and says what it lacks', async ({ app, page }) => {
  await app.open('file');
  await app.choose('two.csv', 'x,y\n1,3\n2,5\n3,8\n');
  await app.reaches('done');
  await page.getByLabel('Analysis').selectOption('Principal components');
  await expect(scores(page).locator('circle')).toHaveCount(3);
  await expect(page.getByLabel('Polynomial degree')).toBeHidden();
  await page.getByRole('checkbox', { name: 'x' }).uncheck();
  await expect(app.message).toHaveText('Choose at least two columns of numbers.');
  await page.getByLabel('Analysis').selectOption('Linear regression');
  await expect(page.locator('code')).toContainText('target: "y", features: ["x"],');
});
