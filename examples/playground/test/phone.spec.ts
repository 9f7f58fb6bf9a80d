import { expect } from '@playwright/test';
import { test } from './playground.ts';

test.use({ viewport: { width: 360, height: 740 } });

test('every page fits a phone, and is reached by keyboard in a browser with no navigator.gpu', async ({
  app,
  page,
}) => {
  await app.inWorker(() => {
    delete Object.getPrototypeOf(navigator).gpu;
  });
  const expectFit = async (ready: string) => {
    await expect(page.getByText(ready).first()).toBeVisible();
    const outside = await page.evaluate(() =>
      [...document.querySelectorAll('nav a, button, select, input, .card, .status, .chart svg')]
        .filter((element) => element.getBoundingClientRect().right > innerWidth)
        .map((element) => element.outerHTML.slice(0, 80)),
    );
    expect(outside).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  };
  const go = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await app.open('curve', { n: 5000 });
  await expectFit('Validation error');
  await expect(page.getByRole('img', { name: /^The points/ })).toBeInViewport({ ratio: 1 });
  await go('Tab', 'Tab', 'Tab', 'Enter');
  await expectFit('First variance');
  await go('Tab', 'Enter');
  await page.getByRole('link', { name: 'Try a sample' }).press('Enter');
  await expectFit('Residual SD');
  await page.getByRole('link', { name: 'Check this device' }).press('Enter');
  await expectFit('pass, error');
  await expect(app.figure('WebGPU')).toContainText('This browser lacks it');

  await page.getByRole('link', { name: 'Curve fitting' }).press('Enter');
  await expect(app.figure('Points fitted')).toHaveText('4,000');
});
