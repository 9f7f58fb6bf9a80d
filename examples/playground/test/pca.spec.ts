import { expect } from '@playwright/test';
import expected from './fixtures.json' with { type: 'json' };
import { expectNear, test } from './playground.ts';

test.use({ contextOptions: { reducedMotion: 'reduce' } });

test('matches scikit-learn on the penguins, and ascends to the first component @both', async ({ app, page }) => {
  const { variances, shares, loadings } = expected.penguins;
  await app.open('pca', { angle: 60 });
  await app.reaches('done');
  await app.expectStatus();
  await app.expectFigures({ Rows: 342, 'First variance': variances[0], 'Second variance': variances[1] }, 5);
  await expect(page.getByRole('img', { name: /^Scores/ }).locator('circle')).toHaveCount(342);
  const scree = page.getByRole('img', { name: /share of the variance/ }).locator('[aria-label=text] text');
  await expect(scree).toHaveText(shares.map((share) => `${(100 * share).toFixed(1)}%`));
  await page.getByText('As a table').press('Enter');
  const rows = await app.rows('Loadings');
  for (const k of [0, 1])
    for (const [j, value] of loadings[k].entries()) expect(Number(rows[j][k + 1])).toBeCloseTo(value, 3);

  // At an angle θ from the first component, the variance is λ₁cos²θ + λ₂sin²θ.
  let last = await app.number('Variance along w');
  expectNear(last, variances[0] / 4 + (3 * variances[1]) / 4, 4);
  const slider = page.getByRole('slider', { name: 'Step' });
  for (let step = 1; step <= 4; step++) {
    await slider.press('ArrowRight');
    const variance = await app.number('Variance along w');
    expect(variance).toBeGreaterThan(last);
    last = variance;
  }
  await slider.press('End');
  await app.expectFigures({ 'Variance along w': variances[0] }, 5);
  expect(await app.number('Angle')).toBe(0);
});

test('Play turns the arrow until it lies along the first axis', async ({ app, page }) => {
  await app.open('pca', { data: 'weather', columns: 'raw' });
  await app.reaches('done');
  const arrow = page.locator('[aria-label=arrow] path');
  const slope = () => arrow.evaluate((path: SVGPathElement) => path.getBBox().height / path.getBBox().width);
  expect(await slope()).toBeGreaterThan(1);
  await page.getByRole('button', { name: 'Play' }).press('Enter');
  await expect(app.figure('Angle')).toHaveText('0.0°');
  await expect.poll(slope).toBeLessThan(0.5);
  await app.expectFigures(
    { 'First variance': expected.weatherVariance, 'Variance along w': expected.weatherVariance },
    5,
  );
});

test('draws many rows as a density', async ({ app, page }) => {
  await app.open('pca', { data: 'clusters', n: 50_000 });
  await app.reaches('done');
  await expect(page.getByRole('img', { name: /^Scores/ }).locator('canvas')).toBeVisible();
  await page.getByRole('slider', { name: 'Step' }).press('End');
  await app.expectFigures({ Rows: 50_000, 'Variance along w': await app.number('First variance') }, 4);
});
