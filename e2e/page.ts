import { dirname } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { preview } from 'vite';
import { expectedReport } from './expected.ts';

/** Each backend on each thread, with the query that asks the app for it. */
export const RUNS = ['main', 'worker'].flatMap((thread) =>
  ['cpu', 'webgpu'].map((backend) => ({ backend, query: `?backend=${backend}&thread=${thread}` })),
);

export async function reportOf(page: Page, url: string) {
  await page.goto(url);
  const output = page.locator('output');
  await expect(output).not.toBeEmpty();
  return JSON.parse(await output.innerText());
}

/** The app at this address fits on both backends, in the page and in a worker, and nothing is logged against it. */
export async function expectAppWorks(page: Page, url: string): Promise<void> {
  const problems: string[] = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => {
    // Chromium logs uncaptured WebGPU errors as warnings, and breaches of a Content-Security-Policy as errors.
    if (['warning', 'error'].includes(message.type())) problems.push(message.text());
  });
  for (const { backend, query } of RUNS)
    expect(await reportOf(page, url + query), query).toEqual(expectedReport(backend));
  expect(problems).toEqual([]);
}

/** Serves a folder's files as they are, for the length of a visit. */
export async function serving(folder: string, visit: (url: string) => Promise<void>, headers = {}): Promise<void> {
  const server = await preview({
    root: dirname(folder),
    configFile: false,
    build: { outDir: folder },
    preview: { headers },
  });
  try {
    await visit(String(server.resolvedUrls?.local[0]));
  } finally {
    await server.close();
  }
}
