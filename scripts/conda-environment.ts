import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Installs packages from conda-forge in a folder, unless that is done, and returns its path. Needs micromamba. */
export function condaEnvironment(folder: string, packages: readonly string[]): string {
  const prefix = resolve(folder);
  // Written last, so that an interrupted or outdated installation is made again.
  const receipt = join(prefix, 'requested-packages.txt');
  if (existsSync(receipt) && readFileSync(receipt, 'utf8') === packages.join('\n')) return prefix;
  const args = ['create', '-yq', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages];
  execFileSync('micromamba', args, { stdio: 'inherit' });
  writeFileSync(receipt, packages.join('\n'));
  return prefix;
}
