// An Observable Plot chart that follows its box's size, over a canvas for clouds too large to draw as dots.
import * as Plot from '@observablehq/plot';
import type { Cloud, Density } from '../data/cloud.ts';
import { div, el } from './dom.ts';
import { tick } from './format.ts';

export const COLOURS = { data: '#4cc3ff', fit: '#ffb547', held: '#ff6f9c', green: '#5be3a7', faint: '#8d9ab8' };
export const GROUP_COLOURS = [
  COLOURS.data,
  COLOURS.held,
  COLOURS.green,
  '#b79bff',
  '#ffe066',
  '#ff8a4c',
  '#f2f5ff',
  '#4f7dff',
  '#b5e04a',
  '#d957e8',
];
export const MARGINS = { marginTop: 26, marginRight: 14, marginBottom: 38, marginLeft: 50 };

/** So few are drawn large, and over the other marks. */
const FEW_DOTS = 100;

const CHARACTER_PIXELS = 7.5;
const TICK_PADDING = 8;
const USUAL_ROOM = { marginLeft: MARGINS.marginLeft, marginRight: MARGINS.marginRight, tickSpacing: 80 };

/** The room that keeps a plot's labels whole and apart, if the usual room does not. */
function roomFor(plot: Element): typeof USUAL_ROOM | undefined {
  const [across, up] = ['x', 'y'].map((axis) => {
    const labels = [...plot.querySelectorAll(`[aria-label="${axis}-axis tick label"] text`)];
    // Names of columns are wrapped and thinned by their own chart.
    const numbers = labels.map(({ textContent }) => textContent ?? '').filter((text) => /^−?\d/.test(text));
    return CHARACTER_PIXELS * Math.max(0, ...numbers.map(({ length }) => length));
  });
  // Round ticks can come half as close again as was asked.
  const tickSpacing = Math.max(USUAL_ROOM.tickSpacing, 1.6 * across);
  const marginLeft = Math.max(USUAL_ROOM.marginLeft, TICK_PADDING + up, across / 2);
  const isUsual = tickSpacing === USUAL_ROOM.tickSpacing && marginLeft === USUAL_ROOM.marginLeft;
  return isUsual ? undefined : { marginLeft, marginRight: Math.max(USUAL_ROOM.marginRight, across / 2), tickSpacing };
}

/** `width` is what it would be with the usual margins. */
type Options = (width: number, height: number) => Plot.PlotOptions;

/** Red, green, blue and opacity, from the emptiest cell to the fullest. */
const RAMP = [
  [58, 84, 200, 90],
  [52, 110, 226, 190],
  [56, 178, 246, 235],
  [196, 244, 255, 255],
];
const SHADES = Array.from({ length: 256 }, (_, shade) => {
  const place = (shade / 256) * (RAMP.length - 1);
  const [from, to] = RAMP.slice(Math.floor(place));
  return from.map((channel, c) => channel + (to[c] - channel) * (place % 1));
});

function paint(canvas: HTMLCanvasElement, { counts, groups, cols, rows }: Density, palette: readonly string[]): void {
  const channels = palette.map((hex) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16)));
  const image = new ImageData(cols, rows);
  const fullest = counts.reduce((most, each) => Math.max(most, each));
  counts.forEach((each, cell) => {
    if (each === 0) return;
    const depth = Math.sqrt(each / fullest);
    image.data.set(groups ? [...channels[groups[cell]], 140 + 115 * depth] : SHADES[Math.floor(255 * depth)], 4 * cell);
  });
  Object.assign(canvas, { width: cols, height: rows }).getContext('2d')?.putImageData(image, 0, 0);
}

function dotsOf({ dots }: Cloud, palette: readonly string[]): Plot.Markish {
  if (!dots) return null;
  return Plot.dot(dots, {
    x: 'x',
    y: 'y',
    fill: ({ group }) => palette[group],
    r: dots.length <= FEW_DOTS ? 4 : dots.length <= 500 ? 2.6 : 1.8,
    fillOpacity: 0.85,
    clip: true,
  });
}

export class Chart {
  readonly element: HTMLElement;
  private readonly canvas = el('canvas', { hidden: true });
  private readonly base = div('layer');
  private readonly top = div('layer');
  private options?: Options;
  private cloud?: Cloud;
  private palette: readonly string[] = [];
  private moving: Plot.Markish[] = [];
  private frame?: Plot.PlotOptions;

  constructor(description: string, size: 'tall' | 'short') {
    this.element = el('div', { className: `chart ${size}`, role: 'img', ariaLabel: description });
    this.element.append(this.canvas, this.base, this.top);
    new ResizeObserver(() => this.render()).observe(this.element);
  }

  /** The axes span the cloud, unless the options give them domains. `palette` has each group's #rrggbb. */
  draw(options: Options, cloud?: Cloud, palette: readonly string[] = GROUP_COLOURS): void {
    [this.options, this.cloud, this.palette, this.moving] = [options, cloud, palette, []];
    this.canvas.hidden = !cloud?.density;
    if (cloud?.density) paint(this.canvas, cloud.density, palette);
    this.render();
  }

  /** Replaces the marks that lie over the chart, without drawing the rest again. */
  animate(marks: Plot.Markish[]): void {
    this.moving = marks;
    this.top.replaceChildren(this.frame && marks.length > 0 ? Plot.plot({ ...this.frame, marks }) : '');
  }

  private render(room = USUAL_ROOM): void {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.options || width === 0) return;
    const { cloud } = this;
    const { tickSpacing, ...margins } = room;
    const extra = margins.marginLeft + margins.marginRight - MARGINS.marginLeft - MARGINS.marginRight;
    const { x, y, marks = [], ...rest } = this.options(width - extra, height);
    const dots = cloud && dotsOf(cloud, this.palette);
    const style = { fontFamily: 'inherit', fontSize: '11px' };
    const box = { width, height, ...MARGINS, ...margins, style };
    const axis = { labelArrow: 'none', tickSize: 0, tickPadding: TICK_PADDING, tickFormat: tick } as const;
    const plot = Plot.plot({
      ...box,
      ...rest,
      x: { domain: cloud?.x, ...axis, tickSpacing, ...x },
      y: { domain: cloud?.y, ...axis, grid: true, ...y },
      marks: (cloud?.count ?? 0) <= FEW_DOTS ? [...marks, dots] : [dots, ...marks],
    });
    const needed = room === USUAL_ROOM && roomFor(plot);
    if (needed) {
      this.render(needed);
      return;
    }
    this.base.replaceChildren(plot);

    const [across, up] = [plot.scale('x'), plot.scale('y')] as Plot.Scale[];
    this.frame = { ...box, x: { ...across, axis: null }, y: { ...up, axis: null } };
    this.animate(this.moving);
    if (!cloud?.density) return;
    const [left, right] = cloud.x.map((value) => across.apply(value));
    const [bottom, top] = cloud.y.map((value) => up.apply(value));
    this.canvas.style.cssText = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
  }
}
