import { expect, type Locator } from '@playwright/test';
import { type Playground, test } from './playground.ts';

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

/** Wholly on the screen, and not under the status bar. */
async function expectInSight({ status }: Playground, element: Locator) {
  await expect(element).toBeInViewport({ ratio: 0.99 });
  const [bar, box] = [await status.boundingBox(), await element.boundingBox()];
  expect(box && bar && (box.y >= bar.y + bar.height || box.y + box.height <= bar.y)).toBe(true);
}

const scrollTo = (control: Locator) => control.evaluate((element) => element.scrollIntoView({ block: 'end' }));

test('a chart is in sight as its controls are used @both', async ({ app, page }) => {
  await app.open('curve', { n: 100 });
  await page.getByRole('link', { name: 'Global warming' }).click();
  await expect(app.figure('Functions')).toHaveText('8');
  await expectInSight(app, page.getByRole('img', { name: /^The points/ }));

  await app.open('pca');
  await app.reaches('done');
  for (const control of [page.getByRole('slider', { name: 'Step' }), page.getByLabel('Starting angle')]) {
    await scrollTo(control);
    await expectInSight(app, page.getByRole('img', { name: /^Scores/ }));
  }
});

test('the focus never goes under the status bar, however tall a message makes it @both', async ({ app, page }) => {
  await app.open('file');
  await app.choose('sales.csv', 'Sales by year;;;\nShop;2022;2023;2024\nA;1;5;3\nB;2;3;7\nC;4;4;4\n');
  await app.reaches('failed');
  await page.getByLabel('Format').focus();
  for (let press = 0; press < 14; press++) {
    await page.keyboard.press('Shift+Tab');
    await expectInSight(app, page.locator(':focus'));
  }
});
