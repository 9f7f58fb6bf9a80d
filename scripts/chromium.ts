import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright';
import { aptInstall, canUseApt } from './apt.ts';
import { findBrowser } from './browsers.ts';

const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const FLAGS = [
  '--enable-unsafe-webgpu',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
];

function findChromium(): string | undefined {
  return findBrowser('CHROMIUM_PATH', COMMANDS) ?? [chromium.executablePath()].find(existsSync);
}

function installChromium(): void {
  console.log('Chromium was not found. Installing it.');
  if (canUseApt()) {
    aptInstall('chromium');
    return;
  }
  const playwright = dirname(createRequire(import.meta.url).resolve('playwright/package.json'));
  execFileSync(process.execPath, [join(playwright, 'cli.js'), 'install', '--no-shell', 'chromium'], {
    stdio: 'inherit',
  });
}

/** Looks in CHROMIUM_PATH, on PATH and among Playwright's browsers, and installs Chromium if none has it. */
export function chromiumPath(): string {
  if (!findChromium()) installChromium();
  const path = findChromium();
  if (!path) throw new Error('Chromium could not be installed. Install it yourself and set CHROMIUM_PATH.');
  return path;
}

/** Options for Playwright's `launch` that give pages on localhost a WebGPU adapter, with or without a GPU. */
export function chromiumLaunchOptions(): { executablePath: string; args: string[] } {
  return { executablePath: chromiumPath(), args: [...FLAGS] };
}
