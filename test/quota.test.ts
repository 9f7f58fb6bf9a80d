import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { coresInQuota } from '../src/backend/cpu/threads/quota.ts';

const V1 = '5:cpuset:/other\n4:cpu,cpuacct:/docker/a1\n0::/\n';
const limit = (group: string, quota: number) => ({
  [`${group}/cpu.cfs_quota_us`]: `${quota}\n`,
  [`${group}/cpu.cfs_period_us`]: '100000\n',
});

test.each([
  ['version 2 in a container', '0::/\n', { 'cpu.max': '250000 100000\n' }, 2],
  [
    'version 2 under a tighter parent',
    '0::/a/b\n',
    { 'a/cpu.max': '150000 50000\n', 'a/b/cpu.max': '800000 100000\n' },
    3,
  ],
  ['version 2 with no limit', '0::/a\n', { 'a/cpu.max': 'max 100000\n' }, Infinity],
  ['version 1 in a container', V1, { ...limit('cpu', 400_000), ...limit('cpu/other', 100_000) }, 4],
  ['version 1 with part of a core', V1, { ...limit('cpu', -1), ...limit('cpu/docker/a1', 20_000) }, 1],
  ['version 1 with no limit', V1, limit('cpu', -1), Infinity],
  ['a system with no control groups', undefined, {}, Infinity],
])('the CPU quota is found for %s', async (_, groups, files, cores) => {
  const root = mkdtempSync(join(tmpdir(), 'gramian-quota-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  if (groups) write('proc/self/cgroup', groups);
  for (const [path, text] of Object.entries(files)) write(`sys/fs/cgroup/${path}`, text);
  expect(await coresInQuota(root)).toBe(cores);
});
