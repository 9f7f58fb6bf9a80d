// What only a real process shows: pipes and signals.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { beforeAll, expect, test, vi } from 'vitest';
import { bundle } from '../../scripts/bundle.ts';
import { scratchFolder } from './support.ts';

const at = scratchFolder();
const [table, model] = [at('t.csv', `x,y\n${'1,3\n2,5\n'.repeat(50_000)}`), at('model.json')];
let main: string;
const shell = (script: string) =>
  execFileSync('bash', ['-o', 'pipefail', '-c', `gramian() { "$node" "$main" "$@"; }; { ${script}; } 2>&1`], {
    env: { ...process.env, node: process.execPath, main, table, model },
    encoding: 'utf8',
  });

beforeAll(async () => {
  main = await bundle('src/cli/main.ts');
  shell('gramian fit <(gzip < "$table") --target y --out "$model"');
}, 60_000);

test('a reader that stops early is no error', () => {
  const [header, first, rest] = shell('gramian predict "$model" < "$table" | head -2').split('\n');
  expect([header, Number(first), rest]).toEqual(['prediction', expect.closeTo(3, 6), '']);
});

test('an interrupt leaves no file behind', async () => {
  const child = spawn(process.execPath, [main, 'predict', model, '--out', at('out.csv')]);
  await vi.waitFor(() => expect(readdirSync(at()).length).toBe(3), 30_000);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([130, null]);
  expect(readdirSync(at()).sort()).toEqual(['model.json', 't.csv']);
});

test('a fault ends the command while its input is still open', async () => {
  const child = spawn(process.execPath, [main, 'fit', '--target', 'absent']);
  child.stdin.on('error', () => {}).write(`x,y\n${'1,3\n'.repeat(70_000)}`);
  expect(await once(child, 'exit')).toEqual([1, null]);
});

test('--out replaces neither a redirected input nor a file that is being appended to', () => {
  expect(shell('gramian predict "$model" --out "$table" < "$table" || head -1 "$table"')).toMatch(/replace.*\nx,y\n$/);
  const appending = 'echo old > "$table.log"; gramian predict "$model" "$table" --out /dev/stdout >> "$table.log"';
  expect(shell(`${appending}; head -2 "$table.log"`)).toBe('old\nprediction\n');
});

test('an empty standard input has no rows', () => {
  expect(shell(': | gramian pca; echo $?; gramian pca < /dev/null; echo $?')).toMatch(/^(.* is empty.\n4\n){2}$/);
});
