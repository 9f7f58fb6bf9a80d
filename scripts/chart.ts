// `npm run docs:chart`: draws docs/performance.png from the table of ratios in docs/performance.md.
import { readFileSync } from 'node:fs';
import type * as ObservablePlot from '@observablehq/plot';
import { chromium } from 'playwright';
import { chromiumLaunchOptions } from './chromium.ts';

declare const Plot: typeof ObservablePlot;

interface Ratio {
  comparison: string;
  workload: string;
  ratio: number;
  goal: number;
}

/** Each row of goals is followed by the ratios in Node. */
function ratiosIn(page: string): Ratio[] {
  const rows = page.split('\n').map((line) => line.split('|').map((cell) => cell.replaceAll('*', '').trim()));
  return rows.flatMap(([, label, ...goals], index) =>
    label?.endsWith(': goal')
      ? [...'ABCDEFGH'].map((workload, column) => ({
          comparison: label.replace(': goal', ''),
          workload,
          ratio: Number(rows[index + 1][column + 2]),
          goal: Number(goals[column]),
        }))
      : [],
  );
}

function draw(ratios: Ratio[]): void {
  const place = { y: 'workload', fx: 'comparison' };
  const fill = ({ ratio, goal }: Ratio) => (ratio < goal ? '#e8912d' : '#4269d0');
  const chart = Plot.plot({
    width: 900,
    height: 300,
    marginTop: 40,
    style: { background: 'white', color: 'black', fontSize: '12px' },
    x: {
      type: 'log',
      domain: [0.5, 400],
      ticks: [1, 3, 10, 30, 100],
      tickFormat: 'd',
      grid: true,
      label: 'Times faster, in Node. A tick marks the goal, and orange falls short of it.',
      labelAnchor: 'center',
      labelArrow: false,
    },
    marginBottom: 44,
    y: { label: null },
    fx: { label: null, domain: ratios.map(({ comparison }) => comparison) },
    marks: [
      Plot.barX(ratios, { ...place, x1: 1, x2: 'ratio', fill, insetTop: 9, insetBottom: 9 }),
      Plot.dot(ratios, { ...place, x: 'ratio', fill, r: 5 }),
      Plot.tickX(ratios, { ...place, x: 'goal', strokeWidth: 2 }),
    ],
  });
  document.body.append(chart);
}

const browser = await chromium.launch(chromiumLaunchOptions());
const page = await browser.newPage({ deviceScaleFactor: 2 });
for (const path of ['d3/dist/d3.min.js', '@observablehq/plot/dist/plot.umd.min.js'])
  await page.addScriptTag({ path: `node_modules/${path}` });
// tsx names functions through a helper that the page lacks.
await page.evaluate('globalThis.__name = (value) => value');
await page.evaluate(draw, ratiosIn(readFileSync('docs/performance.md', 'utf8')));
await page.locator('svg').screenshot({ path: 'docs/performance.png' });
await browser.close();
