import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

/** True for root on Debian, as in a container. Ubuntu is left out because its `chromium` only wraps a snap. */
export function canUseApt(): boolean {
  const release = '/etc/os-release';
  return process.getuid?.() === 0 && existsSync(release) && /^ID=debian$/m.test(readFileSync(release, 'utf8'));
}

export function aptInstall(name: string): void {
  const options = { stdio: 'inherit', env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } } as const;
  execFileSync('apt-get', ['update', '-qq'], options);
  execFileSync('apt-get', ['install', '-qq', '--no-install-recommends', name], options);
}
