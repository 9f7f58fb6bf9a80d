import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { bundle } from '../scripts/bundle.ts';

test('idle workers do not keep Node alive', async () => {
  const program = await bundle('test/programs/idle-workers.ts');
  expect(execFileSync(process.execPath, [program], { encoding: 'utf8', timeout: 60_000 }).trim()).toBe('1');
});
