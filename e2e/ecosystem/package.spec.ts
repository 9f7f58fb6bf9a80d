import { readdirSync } from 'node:fs';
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

test('are-the-types-wrong finds nothing for importers of ES modules', ({ app }) => {
  const { status, stdout } = runTool(app, 'attw', tarballIn(app), '--profile', 'esm-only', '--no-definitely-typed');
  expect(status, stdout).toBe(0);
});

test('fitLinear brings in no dependency, basis, PCA or saving, and loads nothing later', async ({ app }) => {
  const { bytes, chunks, modules } = await measureImport('fitLinear', 'gramian', app);
  const ids = modules.map(({ id }) => id);
  expect(ids).toContainEqual(expect.stringContaining('regression/fit-linear'));
  expect(ids.filter((id) => /node_modules\/(?!gramian)|dist\/(pca|saving|io)\//.test(id))).toEqual([]);
  expect(ids.filter((id) => /basis\/kinds|basis\.wgsl|kernels-(basis|eigen)/.test(id))).toEqual([]);
  expect(bytes).toBeLessThan(69_000);
  // Vite 7 and earlier cannot build a worker that has a second chunk.
  expect(chunks).toBe(1);
});
