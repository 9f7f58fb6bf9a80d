import * as Plot from '@observablehq/plot';
import type { Cloud, Range } from '../data/cloud.ts';
import { type Chart, COLOURS, MARGINS } from '../ui/chart.ts';
import { table } from '../ui/dom.ts';
import { digits, percent } from '../ui/format.ts';
import type { Analysis, AscentStep } from './tasks.ts';

interface Scores {
  readonly cloud: Cloud;
  readonly explainedVarianceRatio: Float64Array;
}

export function drawScores(
  chart: Chart,
  { cloud, explainedVarianceRatio: shares }: Scores,
  palette?: readonly string[],
): void {
  const label = (k: number) => `Component ${k + 1} (${percent(shares[k])})`;
  const reachOf = ([least, greatest]: Range) => (greatest - least) / 2;
  const widened = ([least, greatest]: Range, reach: number) =>
    [-reach, reach].map((end) => end + (least + greatest) / 2);
  const marks = [Plot.ruleX([0], { strokeOpacity: 0.3 }), Plot.ruleY([0], { strokeOpacity: 0.3 })];
  chart.draw(
    (width, height) => {
      // Both axes have one scale, so that angles are true.
      const across = width - MARGINS.marginLeft - MARGINS.marginRight;
      const up = height - MARGINS.marginTop - MARGINS.marginBottom;
      const perPixel = Math.max(reachOf(cloud.x) / across, reachOf(cloud.y) / up);
      return {
        x: { label: label(0), domain: widened(cloud.x, across * perPixel), grid: true },
        y: { label: label(1), domain: widened(cloud.y, up * perPixel) },
        marks,
      };
    },
    cloud,
    palette,
  );
}

/** The line that the rows are projected on, and an arrow one and a half deviations long. */
export function directionMarks({ along: [x, y], variance }: AscentStep, { cloud }: Analysis): Plot.Markish[] {
  const [far, length] = [4 * (cloud.x[1] - cloud.x[0]), 1.5 * Math.sqrt(variance)];
  const style = { stroke: COLOURS.fit, clip: true };
  const tip = [[length * x, length * y]];
  return [
    Plot.link([0], { x1: -far * x, y1: -far * y, x2: far * x, y2: far * y, strokeDasharray: '4 4', ...style }),
    Plot.arrow(tip, { x1: 0, y1: 0, x2: '0', y2: '1', strokeWidth: 3.5, ...style }),
    Plot.text(tip, { text: () => 'w', dx: 12, dy: -12, fill: COLOURS.fit, fontSize: 18, fontWeight: 700 }),
  ];
}

export function drawAscent(chart: Chart, steps: readonly AscentStep[], { explainedVariance: [most] }: Analysis): void {
  chart.draw(() => ({
    x: { label: 'Step', domain: [0, Math.max(steps.length - 1, 1)] },
    y: { label: 'Variance along w', domain: [0, 1.12 * most] },
    marks: [
      Plot.ruleY([most], { strokeDasharray: '4 4' }),
      Plot.text([most], { y: Plot.identity, text: () => 'Component 1', frameAnchor: 'left', dx: 4, dy: -9 }),
      Plot.line(steps, { x: 'step', y: 'variance', strokeOpacity: 0.3 }),
    ],
  }));
}

export function climbMarks(done: readonly AscentStep[]): Plot.Markish[] {
  const at = { x: 'step', y: 'variance' };
  return [
    Plot.areaY(done, { ...at, fill: COLOURS.fit, fillOpacity: 0.12 }),
    Plot.line(done, { ...at, stroke: COLOURS.fit, strokeWidth: 2.5 }),
    Plot.dot(done.slice(-1), { ...at, fill: COLOURS.fit, r: 5 }),
  ];
}

export function drawScree(chart: Chart, { explainedVarianceRatio: shares }: Scores): void {
  const at = { x: (_: number, k: number) => k + 1, y: Plot.identity };
  chart.draw(() => ({
    x: { label: 'Component', type: 'band', padding: 0.25 },
    y: { label: 'Share of the variance', domain: [0, 1.1 * shares[0]], tickFormat: '%' },
    marks: [
      Plot.barY(shares, { ...at, fill: COLOURS.data, ry2: 3 }),
      Plot.text(shares, { ...at, text: percent, dy: -8, fill: '#e8edf8' }),
    ],
  }));
}

export function loadingsTable(columns: readonly string[], loadings: readonly Float64Array[]): HTMLElement {
  const rows = columns.map((name, j) => [name, digits(loadings[0][j]), digits(loadings[1][j])]);
  return table('Loadings', ['Column', 'Component 1', 'Component 2'], rows);
}

export function drawLoadings(chart: Chart, { loadings, columns }: Analysis): void {
  const names = columns.map((name) => name.replace(/ \(.*/, '').replace(' ', '\n'));
  const bars = (k: number, fill: string, half: Plot.InsetOptions) =>
    Plot.barY(loadings[k], { x: (_, j) => names[j], y: Plot.identity, fill, ...half });
  chart.draw((width) => {
    const half = (0.8 * (width - MARGINS.marginLeft - MARGINS.marginRight)) / names.length / 2;
    const ticks = names.filter((_, j) => j % Math.ceil(18 / half) === 0);
    return {
      x: { label: null, type: 'band', domain: names, padding: 0.2, ticks },
      y: { label: 'Loading' },
      marks: [bars(0, COLOURS.data, { insetRight: half }), bars(1, COLOURS.held, { insetLeft: half }), Plot.ruleY([0])],
    };
  });
}
