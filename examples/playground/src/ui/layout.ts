import { type Child, copyButton, div, el } from './dom.ts';
import type { Status } from './status.ts';

export interface Page {
  readonly element: HTMLElement;
  /** Takes the settings in the URL. */
  open(query: URLSearchParams): void;
  leave(): void;
}

interface Parts {
  title: string;
  intro: string;
  /** Goes under the title, where it is in view with the main chart on any screen. */
  header?: Child[];
  controls: Child[];
  status: Status;
  results: Child[];
}

export function layout({ title, intro, header = [], controls, status, results }: Parts): HTMLElement {
  status.results.append(...results);
  return div(
    'page',
    div('intro', el('h1', {}, title), el('p', {}, intro), ...header),
    el('section', { className: 'controls', ariaLabel: 'Settings' }, ...controls),
    status.element,
    status.results,
  );
}

export const card = (title: string, ...children: Child[]) =>
  el('section', { className: 'card' }, el('h2', {}, title), ...children);

export function wide(element: HTMLElement): HTMLElement {
  element.classList.add('wide');
  return element;
}

export const shareButton = () => copyButton('Copy link', () => location.href);

export function legend(entries: readonly (readonly [label: string, colour: string])[]): HTMLElement {
  const items = entries.map(([label, colour]) => {
    const item = el('li', {}, label);
    item.style.setProperty('--swatch', colour);
    return item;
  });
  return el('ul', { className: 'legend' }, ...items);
}

export function creditFor(sample?: { credit: string; link: string }): Child[] {
  return sample
    ? ['Data: ', el('a', { href: sample.link, rel: 'noreferrer' }, sample.credit), ', via vega-datasets.']
    : [];
}
