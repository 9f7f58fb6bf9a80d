import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from '@playwright/test';
import { measureImport } from '../../scripts/import-size.ts';
import { runTool, test } from '../install.ts';

const tarballIn = (app: string) => String(readdirSync(app).find((name) => name.endsWith('.tgz')));

test('publint finds nothing in the packed package', ({ app }) => {
  expect(runTool(app, 'publint', 'run', tarballIn(app), '--strict')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('All good'),
  });
});

test('are-the-types-wrong finds nothing but that the package is ES modules only', ({ app }) => {
  const flags = ['--ignore-rules', 'cjs-resolves-to-esm', '--no-definitely-typed'];
  const { status, stdout } = runTool(app, 'attw', tarballIn(app), ...flags);
  expect(status, stdout).toBe(0);
});

test('the installed manual has every page and picture that it links to, and no API reference', ({ app }) => {
  const installed = join(app, 'node_modules/gramian');
  const docs = readdirSync(join(installed, 'docs')).map((name) => `docs/${name}`);
  const pages = ['README.md', 'CHANGELOG.md', ...docs.filter((name) => name.endsWith('.md'))];
  const linked = pages.flatMap((page) => {
    const links = readFileSync(join(installed, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]+)/g);
    return Array.from(links, ([, path]) => join(dirname(page), path));
  });
  expect(linked).toContain('docs/playground.png');
  expect(linked.filter((path) => !existsSync(join(installed, path)))).toEqual([]);
  expect(docs).not.toContain('docs/api');
});

test('fitLinear brings in no dependency, PCA or saving, and loads nothing later', async ({ app }) => {
  const { bytes, chunks, modules } = await measureImport('fitLinear', 'gramian', app);
  const ids = modules.map(({ id }) => id);
  expect(ids).toContainEqual(expect.stringContaining('regression/fit-linear'));
  expect(ids.filter((id) => /node_modules\/(?!gramian)|dist\/(pca|saving|io)\//.test(id))).toEqual([]);
  expect(bytes).toBeLessThan(152_000);
  // Vite 7 and earlier cannot build a worker that has a second chunk.
  expect(chunks).toBe(1);
});
