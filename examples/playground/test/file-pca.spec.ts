import { readFileSync } from 'node:fs';
import { expect, type Page } from '@playwright/test';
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
