export type Child = Node | string;

/** An element. Strings among its children become text nodes, so they are never read as markup. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const div = (className: string, ...children: Child[]) => el('div', { className }, ...children);

export const button = (label: string, onclick: (event: MouseEvent) => void, className = '') =>
  el('button', { type: 'button', className, onclick }, label);

export function copyButton(label: string, text: () => string): HTMLButtonElement {
  const element = button(label, async () => {
    try {
      await navigator.clipboard.writeText(text());
      element.textContent = 'Copied';
    } catch {
      element.textContent = 'The browser refused';
    }
    setTimeout(() => element.replaceChildren(label), 1500);
  });
  element.ariaLive = 'polite';
  return element;
}

/** Buttons that take a result away. The status bar disables them while the result is out of date. */
export const exportButtons = (...buttons: Child[]) => el('fieldset', { className: 'actions' }, ...buttons);

export const note = (...children: Child[]) => el('p', { className: 'note' }, ...children);

/** A box that scrolls sideways on a narrow screen, and by keyboard too. */
export const scroller = (ariaLabel: string, ...children: Child[]) =>
  el('div', { className: 'scroller', tabIndex: 0, role: 'region', ariaLabel }, ...children);

/** Each row's first cell is its heading. */
export function table(name: string, headings: readonly string[], rows: readonly (readonly Child[])[]): HTMLElement {
  const head = el('tr', {}, ...headings.map((heading) => el('th', { scope: 'col' }, heading)));
  const body = rows.map(([first, ...cells]) =>
    el('tr', {}, el('th', { scope: 'row' }, first), ...cells.map((cell) => el('td', {}, cell))),
  );
  return scroller(name, el('table', {}, el('thead', {}, head), el('tbody', {}, ...body)));
}

/** Fills a list with labelled figures. */
export function showFigures(list: HTMLDListElement, figures: Record<string, string>): void {
  list.replaceChildren(
    ...Object.entries(figures).map(([label, value]) => el('div', {}, el('dt', {}, label), el('dd', {}, value))),
  );
}
