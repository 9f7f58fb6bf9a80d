import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';

/** A folder that lasts as long as this process. It is under the project so that bundles in it can import Dawn. */
export function scratchFolder(): string {
  mkdirSync('.cache/bench', { recursive: true });
  const folder = mkdtempSync(resolve('.cache/bench/run-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  return folder;
}
