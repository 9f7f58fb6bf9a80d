import * as Plot from '@observablehq/plot';
import type { Cloud, Range } from '../data/cloud.ts';
import { type Chart, COLOURS } from '../ui/chart.ts';
import type { CurveFit, Errors } from './tasks.ts';

/** The fit's x runs from −1 to 1, and the axis shows the data's own. */
const toAxis = ([first, last]: Range, x: number) => first + ((x + 1) / 2) * (last - first);

function onAxis(axis: Range, cloud: Cloud): Cloud {
  const dots = cloud.dots?.map((dot) => ({ ...dot, x: toAxis(axis, dot.x) }));
  return { ...cloud, dots, x: [toAxis(axis, cloud.x[0]), toAxis(axis, cloud.x[1])] };
}

const xAxis = (label?: string) => (label ? { label: 'Year', tickFormat: String } : { label: 'x' });

/** `label` names y, for measured data. */
export function drawFit(chart: Chart, { cloud, axis, curve, bands }: CurveFit, label?: string): void {
  const x = curve.x.map((value) => toAxis(axis, value));
  const span = cloud.y[1] - cloud.y[0];
  // An interval can be infinite, and a wild curve too far out for SVG's coordinates.
  const inReach = (values: Float64Array) =>
    values.map((y) => Math.min(Math.max(y, cloud.y[0] - span), cloud.y[1] + span));
  const line = (y: Float64Array, style: Plot.LineOptions) =>
    Plot.line(x, { x, y: inReach(y), stroke: COLOURS.fit, clip: true, ...style });
  const end = (half: Float64Array, sign: number) => curve.y.map((y, i) => y + sign * half[i]);
  const area = (half: Float64Array) => {
    const [y1, y2] = [-1, 1].map((sign) => inReach(end(half, sign)));
    return Plot.areaY(x, { x, y1, y2, fill: COLOURS.fit, fillOpacity: 0.18, clip: true });
  };
  const edges = (half: Float64Array) =>
    [-1, 1].map((sign) => line(end(half, sign), { strokeWidth: 1.25, strokeDasharray: '5 4' }));

  const marks = [
    typeof bands === 'string' ? [] : [area(bands.confidence), edges(bands.prediction)],
    line(curve.y, { stroke: '#0b1020', strokeWidth: 5, strokeOpacity: 0.6 }),
    line(curve.y, { strokeWidth: 2.5 }),
  ];
  chart.draw(() => ({ x: xAxis(label), y: { label: label ?? 'y' }, marks }), onAxis(axis, cloud));
}

export function drawResiduals(chart: Chart, { residuals, axis }: CurveFit, label?: string): void {
  const marks = [Plot.ruleY([0], { stroke: COLOURS.fit })];
  chart.draw(() => ({ x: xAxis(label), y: { label: 'Observed − fitted' }, marks }), onAxis(axis, residuals));
}

export function drawErrors(chart: Chart, known: readonly Errors[], current: Errors, mostFunctions: number): void {
  const all = [...known, current].sort((a, b) => a.m - b.m);
  // An overfitted model's error can be so large that it would flatten the rest.
  const top =
    1.08 *
    Math.max(
      ...all.map(({ training, validation }) => Math.min(validation, 2 * all[0].training) || training),
      all[0].training,
    );
  const series = (key: 'training' | 'validation', colour: string, width: number) => {
    const at = { x: 'm', y: (errors: Errors) => Math.min(errors[key], 10 * top), clip: true };
    return [
      Plot.line(all, { ...at, stroke: colour, strokeWidth: width }),
      Plot.dot([current], { ...at, fill: colour, r: 2.5 + width / 1.5 }),
    ];
  };
  chart.draw(() => ({
    x: { label: 'M', type: 'sqrt', domain: [0.8, mostFunctions + 2], ticks: [1, 2, 4, 8, 16, 32, 64], tickFormat: 'd' },
    y: { label: 'RMS error', domain: [0, top] },
    marks: [
      Plot.ruleX([current.m], { stroke: COLOURS.fit, strokeOpacity: 0.6 }),
      series('training', COLOURS.data, 4),
      series('validation', COLOURS.held, 1.75),
    ],
  }));
}
