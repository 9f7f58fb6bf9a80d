// Playwright drives only its own build of Firefox, and Puppeteer an ordinary one.
import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import puppeteer, { type ElementHandle } from 'puppeteer-core';
import { findBrowser } from '../../../scripts/browsers.ts';
import expected from './fixtures.json' with { type: 'json' };

test('every page works in Firefox, and a file that changes is not misread @firefox', async () => {
  const executablePath = findBrowser('FIREFOX_PATH', ['firefox-esr', 'firefox']);
  if (!executablePath) throw new Error('Firefox was not found. Install it, or set FIREFOX_PATH.');
  const browser = await puppeteer.launch({ browser: 'firefox', executablePath });
  try {
    const page = await browser.newPage();
    const open = (hash: string) => page.goto(`${process.env.PLAYGROUND_URL}#${hash}`);
    // biome-ignore lint/performance/useDomNodeTextContent: Only what is visible counts.
    const text = () => page.$eval('main', (main) => main.innerText.replace(/\s+/g, ' '));
    const shows = (words: string) => expect.poll(text).toContain(words);
    const choose = async (path: string) =>
      ((await page.$('[type=file]')) as ElementHandle<HTMLInputElement>).uploadFile(path);

    await open('curve?data=co2&basis=polynomial&m=3');
    await shows(`Validation error ${expected.curve.ordinary['Validation error'].toPrecision(4)}`);
    await open('pca');
    await shows(`First variance ${expected.penguins.variances[0].toPrecision(5)}`);
    await open('file?analysis=pca&columns=raw&sample=weather&features=1.2.3.4');
    await shows(`First variance ${expected.weatherVariance.toPrecision(5)}`);

    const { outputDir } = test.info();
    const path = `${outputDir}/sales.csv`;
    mkdirSync(outputDir, { recursive: true });
    writeFileSync(path, 'Sales by year;;\nShop;2023;2024\nA;1;3\nB;2;5\nC;4;9\nD;5;11;0\n');
    await open('file');
    await choose(path);
    await shows('“Line of the column names” to “2”');
    await page.type('#header', '2\n');
    await shows('Line 6 of sales.csv');

    // The old size ends within a number.
    writeFileSync(path, 'Sales by year;;\nShop;2023;2024\nA;1;3\nB;2;5\nC;4;9\nD;500;1001\nE;6;13\n');
    await page.click('.retry');
    await shows('sales.csv has changed or moved since it was chosen');
    await choose(path);
    await shows('“Line of the column names” to “2”');
    await page.type('#header', '2\n');
    await shows('Rows fitted 5 Rows dropped 0 R² 1.0000');

    await open('device');
    await shows('All 18 checks passed on the CPU.');
  } finally {
    await browser.close();
  }
});
