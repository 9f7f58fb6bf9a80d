// An Observable Plot chart that follows its box's size, over a canvas for clouds too large to draw as dots.
import * as Plot from '@observablehq/plot';
import type { Cloud, Density } from '../data/cloud.ts';
import { div, el } from './dom.ts';
import { tick } from './format.ts';

export const COLOURS = { data: '#4cc3ff', fit: '#ffb547', held: '#ff6f9c', green: '#5be3a7', faint: '#8d9ab8' };
export const GROUP_COLOURS = [COLOURS.data, COLOURS.held, COLOURS.green, '#b79bff'];
export const MARGINS = { marginTop: 26, marginRight: 14, marginBottom: 38, marginLeft: 50 };

/** So few are drawn large, and over the other marks. */
const FEW_DOTS = 100;

/** The room that a tick's label needs: on the x axis, and for each character on the y axis. */
const TICK_PIXELS = 80;
const CHARACTER_PIXELS = 7.5;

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

function paint(canvas: HTMLCanvasElement, { counts, cols, rows }: Density): void {
  const image = new ImageData(cols, rows);
  const fullest = counts.reduce((most, each) => Math.max(most, each));
  counts.forEach((each, cell) => {
    if (each > 0) image.data.set(SHADES[Math.floor(255 * Math.sqrt(each / fullest))], 4 * cell);
  });
  Object.assign(canvas, { width: cols, height: rows }).getContext('2d')?.putImageData(image, 0, 0);
}

function dotsOf({ dots }: Cloud): Plot.Markish {
  if (!dots) return null;
  return Plot.dot(dots, {
    x: 'x',
    y: 'y',
    fill: ({ group }) => GROUP_COLOURS[group],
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
  private moving: Plot.Markish[] = [];
  private frame?: Plot.PlotOptions;

  constructor(description: string, size: 'tall' | 'short') {
    this.element = el('div', { className: `chart ${size}`, role: 'img', ariaLabel: description });
    this.element.append(this.canvas, this.base, this.top);
    new ResizeObserver(() => this.render()).observe(this.element);
  }

  /** The axes span the cloud, unless the options give them domains. */
  draw(options: Options, cloud?: Cloud): void {
    [this.options, this.cloud, this.moving] = [options, cloud, []];
    this.canvas.hidden = !cloud?.density;
    if (cloud?.density) paint(this.canvas, cloud.density);
    this.render();
  }

  /** Replaces the marks that lie over the chart, without drawing the rest again. */
  animate(marks: Plot.Markish[]): void {
    this.moving = marks;
    this.top.replaceChildren(this.frame && marks.length > 0 ? Plot.plot({ ...this.frame, marks }) : '');
  }

  /** `extra` widens the left margin, for labels that would be cut. */
  private render(extra = 0): void {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.options || width === 0) return;
    const { cloud } = this;
    const { x, y, marks = [], ...rest } = this.options(width - extra, height);
    const dots = cloud && dotsOf(cloud);
    const style = { fontFamily: 'inherit', fontSize: '11px' };
    const box = { width, height, ...MARGINS, marginLeft: MARGINS.marginLeft + extra, style };
    const axis = { labelArrow: 'none', tickSize: 0, tickPadding: 8, tickFormat: tick } as const;
    const plot = Plot.plot({
      ...box,
      ...rest,
      x: { domain: cloud?.x, ...axis, tickSpacing: TICK_PIXELS, ...x },
      y: { domain: cloud?.y, ...axis, grid: true, ...y },
      marks: (cloud?.count ?? 0) <= FEW_DOTS ? [...marks, dots] : [dots, ...marks],
    });
    const labels = [...plot.querySelectorAll('[aria-label="y-axis tick label"] text')];
    const longest = Math.max(0, ...labels.map(({ textContent }) => textContent?.length ?? 0));
    const lacking = axis.tickPadding + longest * CHARACTER_PIXELS - box.marginLeft;
    if (lacking > 0 && extra === 0) {
      this.render(lacking);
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
