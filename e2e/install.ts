import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { test as base } from '@playwright/test';

export const checkout = fileURLToPath(new URL('..', import.meta.url));

function npm(cwd: string, ...args: string[]): void {
  execFileSync('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], { cwd, stdio: 'pipe' });
}

/** The JSON that a program prints when run in the app's folder. */
export function printedBy(app: string, command: string, args: string[], env = {}) {
  const options = { cwd: app, env: { ...process.env, ...env }, encoding: 'utf8', timeout: 60_000 } as const;
  return JSON.parse(execFileSync(command, args, options));
}

/** Runs one of the checkout's development tools in the app's folder. */
export function runTool(app: string, tool: string, ...args: string[]) {
  return spawnSync(join(checkout, 'node_modules/.bin', tool), args, { cwd: app, encoding: 'utf8' });
}

/** Node looks for packages in every folder above the app, where they would stand in for missing dependencies. */
function requireIsolation(folder: string): void {
  const above = createRequire(join(folder, 'node.js')).resolve.paths('gramian') ?? [];
  const stray = above.find((path) => basename(path) === 'node_modules' && existsSync(path));
  if (stray) throw new Error(`The test app would see the packages in ${stray}. Set TMPDIR to another folder.`);
}

/** Each returns what a user would give to `npm install`. */
const sources = {
  tarball(folder: string): string {
    npm(checkout, 'pack', '--pack-destination', folder);
    return `./${readdirSync(folder).find((name) => name.endsWith('.tgz'))}`;
  },
  // This is the last commit, without any uncommitted change.
  git: () => `git+${pathToFileURL(checkout)}`,
};

export interface InstallOptions {
  source: keyof typeof sources;
}

/** Gives tests `app`: a folder outside the checkout, holding a copy of ./app with gramian installed. */
export const test = base.extend<object, InstallOptions & { app: string }>({
  source: ['tarball', { option: true, scope: 'worker' }],
  app: [
    async ({ source }, use) => {
      const folder = mkdtempSync(join(tmpdir(), 'gramian-app-'));
      try {
        requireIsolation(folder);
        cpSync(join(checkout, 'e2e/app'), folder, { recursive: true });
        writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
        npm(folder, 'install', sources[source](folder));
        await use(folder);
      } finally {
        rmSync(folder, { recursive: true });
      }
    },
    { scope: 'worker', timeout: 300_000 },
  ],
});
