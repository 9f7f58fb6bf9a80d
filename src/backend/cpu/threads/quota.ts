// A container's share of the processors, which Node 20 leaves out of its count of cores.
import { nodeModule } from '../../../base/runtime.js';

/** The control group at this path, and those above it. Inside a container, only the top one may be visible. */
function lineageOf(path: string): string[] {
  const names = path.split('/').filter(Boolean);
  return ['', ...names.map((_, depth) => `/${names.slice(0, depth + 1).join('/')}`)];
}

/** The whole cores that Linux's control groups allow, or Infinity where none says. `root` is that of the file system. */
export async function coresInQuota(root = ''): Promise<number> {
  const { readFile } = await nodeModule('fs/promises');
  const read = (path: string) => readFile(root + path, 'utf8').catch(() => '');
  let least = Number.POSITIVE_INFINITY;
  for (const [, controllers, path] of (await read('/proc/self/cgroup')).matchAll(/^\d+:([^:]*):(.*)$/gm)) {
    // Version 2 names no controllers.
    if (controllers && !controllers.split(',').includes('cpu')) continue;
    const [mount, ...files] = controllers ? ['/cpu', 'cpu.cfs_quota_us', 'cpu.cfs_period_us'] : ['', 'cpu.max'];
    for (const group of lineageOf(path)) {
      const texts = await Promise.all(files.map((file) => read(`/sys/fs/cgroup${mount}${group}/${file}`)));
      // With no limit, the quota is "max" or −1.
      const [quota, period] = texts.join(' ').split(/\s+/).map(Number);
      if (quota > 0 && period > 0) least = Math.min(least, quota / period);
    }
  }
  return Math.max(Math.floor(least), 1);
}
