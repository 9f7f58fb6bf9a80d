// The ways to turn the test app into static files. None has a setting that gramian needs.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import esbuild from 'esbuild';
import webpack, { type Configuration, type Stats } from 'webpack';

function newSite(app: string, name: string): string {
  const site = join(app, 'sites', name);
  cpSync(join(app, 'index.html'), join(site, 'index.html'));
  return site;
}

export async function withWebpack(app: string): Promise<string> {
  const site = newSite(app, 'webpack');
  const stats = await promisify<Configuration, Stats | undefined>(webpack)({
    mode: 'production',
    context: app,
    entry: './page.js',
    output: { path: site, filename: 'page.js', chunkFilename: '[id].js', publicPath: '/' },
    performance: false,
  });
  expect(stats?.toJson('errors-warnings')).toMatchObject({ errors: [], warnings: [] });
  return site;
}

export async function withEsbuild(app: string): Promise<string> {
  const outdir = newSite(app, 'esbuild');
  const entryPoints = ['page.js', 'worker.js'];
  const { warnings } = await esbuild.build({
    absWorkingDir: app,
    entryPoints,
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
  });
  expect(warnings).toEqual([]);
  return outdir;
}

const browserBuild = (app: string) => join(app, 'node_modules/gramian/dist/browser');

/** A page of this HTML alone, beside the package's `browser` folder. */
export function besideBrowserBuild(app: string, html: string): string {
  const site = newSite(app, 'beside');
  cpSync(browserBuild(app), join(site, 'browser'), { recursive: true });
  writeFileSync(join(site, 'index.html'), html);
  return site;
}

/** Imports are by address, since an import map does not reach a worker. */
export function withoutBundler(app: string): string {
  const site = newSite(app, 'plain');
  cpSync(browserBuild(app), site, { recursive: true });
  for (const name of ['page.js', 'worker.js', 'fit.js', 'large.js']) {
    const code = readFileSync(join(app, name), 'utf8');
    writeFileSync(join(site, name), code.replace(/from '(?:gramian\/)?(gramian|io)'/g, "from './$1.js'"));
  }
  return site;
}
