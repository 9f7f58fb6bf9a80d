// Shows the page that the URL names: #curve?basis=spline&m=12.
import { curvePage } from './curve/page.ts';
import { devicePage } from './device/page.ts';
import { filePage } from './file/page.ts';
import { pcaPage } from './pca/page.ts';
import type { Page } from './ui/layout.ts';

const makers = new Map(Object.entries({ curve: curvePage, pca: pcaPage, file: filePage, device: devicePage }));
const pages = new Map<string, Page>();
const main = document.querySelector('main') as HTMLElement;
let shown: Page | undefined;

function route(): void {
  const [asked, query] = location.hash.slice(1).split('?');
  const name = makers.has(asked) ? asked : 'curve';
  const page = pages.get(name) ?? (makers.get(name) as () => Page)();
  pages.set(name, page);

  for (const link of document.querySelectorAll<HTMLAnchorElement>('nav a')) {
    const current = link.hash.split('?')[0] === `#${name}`;
    link.ariaCurrent = current ? 'page' : null;
    if (current) document.title = `${link.textContent} · gramian playground`;
  }
  if (page !== shown) {
    shown?.leave();
    main.replaceChildren(page.element);
    shown = page;
  }
  page.open(new URLSearchParams(query));
}

addEventListener('hashchange', route);
// A link to the present address changes no hash, but should still do what it says.
addEventListener('click', ({ target }) => {
  if ((target as Element).closest('a')?.href === location.href) setTimeout(route);
});
// A file dropped beside its target would otherwise replace the page.
for (const type of ['dragover', 'drop']) addEventListener(type, (event) => event.preventDefault());
route();
