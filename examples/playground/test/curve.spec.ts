import { expect } from '@playwright/test';
import expected from './fixtures.json' with { type: 'json' };
import { test } from './playground.ts';

test('fits the CO₂ record as statsmodels does, and with α as scikit-learn does @both', async ({ app, page }) => {
  await app.open('curve', { data: 'co2', basis: 'polynomial', m: 3 });
  await expect(app.figure('Points fitted')).toHaveText('593');
  await app.expectStatus();
  await app.expectFigures(expected.curve.ordinary, 4);
  await app.expectFigures({ 'Interval, mid-range': expected.curve.ordinaryInterval }, 3);
  await expect(page.getByRole('link', { name: /Scripps/ })).toBeVisible();

  await app.open('curve', { data: 'co2', basis: 'polynomial', m: 3, alpha: 100 });
  await expect(page.getByText('Bayesian posterior')).toBeVisible();
  await app.expectFigures(expected.curve.ridge, 4);
  await app.expectFigures({ 'Interval, mid-range': expected.curve.ridgeInterval }, 3);
});

test('every basis finds the noise of a generated sine', async ({ app }) => {
  for (const [index, basis] of ['gaussian', 'polynomial', 'bspline', 'sigmoid', 'fourier'].entries()) {
    const m = 12 + 2 * index;
    await app.open('curve', { data: 'sine', n: 20_000, noise: 0.5, basis, m });
    await expect(app.figure('Functions')).toHaveText(String(m));
    // Five standard errors, for 4,000 held-out points.
    expect(Math.abs((await app.number('Validation error')) - 0.5)).toBeLessThan(0.028);
    // The sine's variance is ½, and the noise's ¼.
    expect(await app.number('R²')).toBeCloseTo(2 / 3, 1);
  }
});

test('the smoother finds a curve with no settings, whatever M and α were @both', async ({ app, page }) => {
  await app.open('curve', { data: 'sine', n: 20_000, noise: 0.5, basis: 'smooth', m: 1, alpha: 1e6 });
  await app.reaches('done');
  await app.expectStatus();
  expect(Math.abs((await app.number('Validation error')) - 0.5)).toBeLessThan(0.028);
  const parameters = await app.number('Effective parameters');
  expect(parameters).toBeGreaterThan(6);
  expect(parameters).toBeLessThan(20);
  // The fitted values' mean variance is σ² times the effective parameters, over the rows.
  expect((await app.number('Interval, mid-range')) / (1.96 * 0.5 * Math.sqrt(parameters / 16_000))).toBeCloseTo(1, 0.4);
  const byHand = [
    page.getByLabel('Basis functions M'),
    page.getByLabel('Ridge penalty'),
    page.getByText('Error against M'),
  ];
  for (const each of byHand) await expect(each).toBeHidden();

  await page.getByLabel('Basis', { exact: true }).selectOption('Polynomial');
  await expect(app.figure('Functions')).toHaveText('1');
  for (const each of byHand) await expect(each).toBeVisible();
});

test('the smoother has intervals for the fewest points, and says when it runs out of splines', async ({
  app,
  page,
}) => {
  await app.open('curve', { data: 'sine', n: 20, basis: 'smooth' });
  await expect(page.getByText(/^95% intervals of the smoother/)).not.toContainText('finer detail');
  await app.open('curve', { data: 'steps', n: 20_000, noise: 0.05, basis: 'smooth' });
  await expect(page.getByText(/^95% intervals of the smoother/)).toContainText('may miss finer detail');
});

test('the presets show overfitting, and a ridge that cures it', async ({ app, page }) => {
  await app.open('curve', { n: 100 });
  await page.getByRole('link', { name: 'Overfitting' }).click();
  await expect(app.figure('Functions')).toHaveText('13');
  const overfitted = await app.number('Validation error');
  expect(overfitted).toBeGreaterThan(10 * (await app.number('Training error')));
  await page.getByRole('link', { name: 'Ridge to the rescue' }).click();
  await expect(page.getByText('Bayesian posterior')).toBeVisible();
  expect(await app.number('Validation error')).toBeLessThan(overfitted / 2);
});

test('a ridge that passes through every point does not claim to be sure', async ({ app }) => {
  await app.open('curve', { data: 'sine', n: 20, noise: 0.25, m: 32, alpha: 0.001 });
  await app.reaches('done');
  expect(await app.number('Training error')).toBeLessThan(0.02);
  // Even the mean of all 16 points is uncertain by 1.96 · 0.25 / 4.
  expect(await app.number('Interval, mid-range')).toBeGreaterThan(0.12);
});

test('ten million points can be cancelled, run again, and refitted while the slider moves', async ({ app, page }) => {
  await app.open('curve', { n: 1e7, basis: 'bspline' });
  await page.getByRole('button', { name: 'Cancel' }).press('Enter');
  await app.reaches('cancelled');
  await expect(app.figure('Backend')).toHaveText('–');
  // Cancel has handed the focus to Run again.
  await page.keyboard.press('Enter');
  await expect(page.getByRole('button', { name: 'Cancel' })).toBeFocused();
  await expect(app.status.getByRole('progressbar')).toHaveAttribute('value', /^0\.\d/);
  await expect(app.figure('Points fitted')).toHaveText('8,000,000');

  await page.getByLabel('Basis functions M').focus();
  for (let press = 0; press < 12; press++) await page.keyboard.press('ArrowRight');
  await app.reaches('done');
  await expect(app.figure('Functions')).toHaveText('44');
  expect(await app.number('Validation error')).toBeCloseTo(0.25, 3);

  const chart = page.getByRole('img', { name: /^The points/ });
  await expect(chart.locator('circle')).toHaveCount(0);
  const painted = await chart.locator('canvas').evaluate((canvas: HTMLCanvasElement) => {
    const { data } = (canvas.getContext('2d') as CanvasRenderingContext2D).getImageData(
      0,
      0,
      canvas.width,
      canvas.height,
    );
    return data.filter((alpha, at) => at % 4 === 3 && alpha > 0).length / (data.length / 4);
  });
  expect(painted).toBeGreaterThan(0.25);
  expect(painted).toBeLessThan(0.6);
  const errorLine = page.getByRole('img', { name: /^Training and validation/ }).locator('[aria-label=line] path');
  expect((await errorLine.first().getAttribute('d'))?.split('L').length).toBeGreaterThanOrEqual(13);
});

test('a copied link restores settings made by keyboard', async ({ app, page }) => {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await app.open('curve', { n: 200 });
  await expect(app.figure('Functions')).toHaveText('32');
  await page.getByLabel('Data').focus();
  // Down the panel: Data, Points, Noise, Seed, Basis, M, α, Run on and Copy link.
  const keys = 'ArrowDown Tab ArrowRight Tab Tab ArrowRight Tab ArrowDown Tab Home ArrowRight Tab Tab Tab Enter';
  for (const key of keys.split(' ')) await page.keyboard.press(key);
  await expect(page.getByRole('button', { name: 'Copied' })).toBeFocused();
  await app.reaches('done');
  const error = await app.number('Validation error');
  const link = await page.evaluate(() => navigator.clipboard.readText());
  expect(new URL(link).hash).toBe('#curve?data=sine&n=500&seed=2&basis=polynomial&m=2');

  await page.goto('about:blank');
  await page.goto(link);
  expect(await app.number('Validation error')).toBe(error);
  await expect(page.getByLabel('Points', { exact: true })).toHaveAttribute('aria-valuetext', '500');
});

test('asking for WebGPU where there is none says so, and the page recovers', async ({ app, page }) => {
  await app.open('curve', { n: 200, backend: 'webgpu' });
  await app.reaches('failed');
  await expect(app.message).toContainText('WebGPU is not available');
  await page.getByLabel('Run on').selectOption('CPU');
  await app.reaches('done');
  await app.expectStatus();
});

test('a worker that is stuck on an old request does not hold up the latest', async ({ app, page }) => {
  await app.inWorker(() => {
    addEventListener('message', ({ data }) => {
      while (data.request?.n === 50);
    });
  });
  await app.open('curve', { n: 50 });
  await page.getByLabel('Points', { exact: true }).press('ArrowRight');
  await expect(app.figure('Points fitted')).toHaveText('80');
});

test('a double click on Cancel only cancels, and the same preset then runs again @both', async ({ app, page }) => {
  await app.inWorker(() => {
    addEventListener('message', ({ data }) => {
      while (data.request?.n === 1e7);
    });
  });
  await app.open('curve', { n: 100 });
  const preset = page.getByRole('link', { name: 'Ten million points' });
  await preset.click();
  await app.reaches('working');
  await page.getByRole('button', { name: 'Cancel' }).dblclick({ delay: 50 });
  expect(await app.status.getAttribute('data-state')).toBe('cancelled');
  await preset.click();
  await app.reaches('working');
});

test('a link may spell a number in any way, and is told of a value that no control offers @both', async ({
  app,
  page,
}) => {
  await app.open('curve', { n: '2e2', alpha: '1e-3', noise: '.50' });
  await expect(app.figure('Points fitted')).toHaveText('160');
  await expect(page.getByLabel('Ridge penalty')).toHaveAttribute('aria-valuetext', '0.001');
  await expect(page.getByLabel('Noise')).toHaveAttribute('aria-valuetext', '0.50');
  await expect(page.getByRole('alert')).toBeHidden();

  await app.open('curve', { n: 200, m: 100, basis: 'constructor' });
  await expect(app.figure('Functions')).toHaveText('64');
  await expect(page.getByRole('alert')).toHaveText(
    '“Basis” cannot be constructor as the link asks, so it is Gaussians. ' +
      '“Basis functions M” cannot be 100 as the link asks, so it is 64.',
  );
  await page.getByLabel('Basis functions M').press('ArrowLeft');
  await expect(page.getByRole('alert')).toBeHidden();
});

test('a penalty that leaves only the intercept gives a mean’s interval @both', async ({ app, page }) => {
  await app.open('curve', { n: 1000, basis: 'polynomial', m: 64, alpha: 1e6 });
  // 1.96 × 0.524 / √800, from the training error and the points fitted.
  await expect(page.getByText(/^±0\.036/)).toBeVisible();
  await expect(page.getByText(/^No intervals|raise α/i)).toBeHidden();
});

test('the advice on missing intervals brings them back @both', async ({ app, page }) => {
  await app.open('curve', { n: 20, m: 64 });
  await expect(page.getByText(/^No intervals/)).toContainText('passes through every point, so the noise is unknown');
  await page.getByLabel('Ridge penalty').press('End');
  await expect(page.getByText(/^95% intervals/)).toBeVisible();
});

for (const [files, words] of [
  ['**/co2-*.csv', 'The sample'],
  ['**/worker-*.js', 'Part of the page'],
]) {
  test(`says so in plain words if ${files} cannot be fetched, and recovers @both`, async ({ app, page }) => {
    await page.context().route(files, (route) => route.abort('internetdisconnected'), { times: 1 });
    await app.open('curve', { data: 'co2', m: 3 });
    await expect(app.message).toHaveText(`${words} could not be loaded. Check your connection, and run it again.`);
    await page.getByRole('button', { name: 'Run again' }).click();
    await expect(app.figure('Points fitted')).toHaveText('593');
  });
}
