// What only a real process shows: pipes, signals, and the manual's shell samples.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { gzipSync } from 'node:zlib';
import { dump } from 'npyjs';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { bundle } from '../../scripts/bundle.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectWithin } from '../support/expect.ts';
import { sampleOf } from '../support/manual.ts';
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

test.each(['SIGINT', 'SIGTERM'] as const)('%s leaves no file behind', async (signal) => {
  const child = spawn(process.execPath, [main, 'predict', model, '--out', at('out.csv')]);
  child.stdin.on('error', () => {}).write(`x\n${'1\n'.repeat(200_000)}`);
  await vi.waitFor(
    () => expect(readdirSync(at()).some((name) => statSync(at(name)).size > 0 && name[0] === '.')).toBe(true),
    30_000,
  );
  child.kill(signal);
  expect(await once(child, 'exit')).toEqual([null, signal]);
  expect(readdirSync(at()).sort()).toEqual(['model.json', 't.csv']);
});

test('a signal ends a fit whose thread is busy', async () => {
  const busy = 'data:text/javascript,process.stdin.once("newListener", () => { console.log("busy"); for (;;); })';
  const child = spawn(process.execPath, ['--import', busy, main, 'fit', '-t', 'y', '--out', at('busy.json')]);
  await once(child.stdout, 'data');
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([null, 'SIGTERM']);
});

describe('past a limit, a file is refused under caps on memory and time', () => {
  const at = scratchFolder();
  const npy = Buffer.from(dump(new Float64Array(2), [2, 16_000_000]));
  const repeated = (start: string, text: string) =>
    Buffer.concat([start, ...Array(100).fill(text.repeat(1e6 / text.length))].map(zipped));
  const members = new Map<string, Buffer>();
  const zipped = (text: string) => members.get(text) ?? (members.set(text, gzipSync(text)).get(text) as Buffer);
  test.each([
    ['a header that claims too much', () => npy, 'over 262,144 columns'],
    ['an endless line', () => repeated('', ','), 'over 8,388,608 characters in a line'],
    ['too many cells', () => Buffer.from(`${','.repeat(4e6)}\n1\n`), 'over 262,144 columns'],
    ['a quote left open', () => repeated('x,y\n1,2\n"', '1,2\n'), 'Line 3 of .* has a quote that is not closed'],
    ['an endless line of JSON', () => repeated('{"x":"', 'a'), 'characters in a line'],
  ])('%s', (_, bytes, message) => {
    writeFileSync(at('file'), bytes());
    const args = ['--max-old-space-size=300', main, 'pca', at('file')];
    const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 30_000 });
    expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
  });
});

describe("a message's first advice can be pasted into a shell", () => {
  const at = scratchFolder();
  const rows = (line: (k: number) => string) => range(60, line).join('\n');
  test.each([
    ['--na', `x,y\n${rows((k) => `${k === 5 ? '"it\'s $HOME, `id`"' : k},${2 * k}`)}`],
    ['--skip', `x,y\n${rows((k) => `${k % 5 === 4 ? `Page ${k}\nx,y\n` : ''}${k},${2 * k}`)}`],
    ['--dates', `x;d;y\n${rows((k) => `${k};Jan ${1 + (k % 7)}, 24;${2 * k}`)}`],
    ['--exclude', `x,first name,code,y\n${range(2000, (k) => `${k},n${k},c${k},${2 * k}`).join('\n')}`],
  ])('%s', (flag, text) => {
    const command = `gramian fit ${at('t.csv', text)} -t y --missing drop --json`;
    const [advice] = new RegExp(`${flag} ('.*?'(?=,? )|[^ ]+)`).exec(shell(`${command} || true`)) ?? [];
    expect(JSON.parse(shell(`${command} ${advice} 2>/dev/null`)).coefficients[0]).toBeCloseTo(2, 6);
  });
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

describe('the samples of docs/command-line.md', () => {
  const at = scratchFolder();
  const csv = (header: string, rows: unknown[][]) => `${[header, ...rows].join('\n')}\n`;
  const numbers = (text: string) => text.trimEnd().split('\n').slice(1).join().split(',').map(Number);
  const estimates = (summary: string, name: RegExp) =>
    summary.split('\n').flatMap((line) => (name.test(line) ? Number(line.split(/ +/)[1]) : []));
  const runSample = (words: string) =>
    execFileSync('bash', ['-e', '-o', 'pipefail', '-c', sampleOf('docs/command-line.md', 'sh', words)], {
      cwd: at(),
      env: { ...process.env, PATH: at() + delimiter + process.env.PATH },
      encoding: 'utf8',
    });

  beforeAll(() => {
    chmodSync(main, 0o755);
    symlinkSync(main, at('gramian'));
    // So that no sample reaches the network.
    chmodSync(at('curl', '#!/bin/sh\nexec gzip < rows.csv\n'), 0o755);
  });

  test('fit, predict, pca and transform', () => {
    const cars = range(12, (i) => [`car ${i}`, 40 - 4 * i - 0.25 * i * i, i, i * i]);
    at('cars.csv', csv('name,mpg,wt,hp', cars));
    at('new.csv', 'id,hp,wt\n7,100,2\n8,40,3\n');
    // Pixel j is ±(64 − j) in two rows and 0 in the rest, so the components are the first pixels, in order.
    const pixels = range(128, (i) => range(64, (j) => (i >> 1 === j ? (-1) ** i * (64 - j) : 0)));
    writeFileSync(at('pixels.npy'), new Uint8Array(dump(Float64Array.from(pixels.flat()), [128, 64])));
    const row = range(64, (j) => j + 1);
    at('rows.csv', csv(range(64, (j) => `x${j}`).join(), [row]));

    const printed = runSample('cars.csv');
    expectClose(numbers(readFileSync(at('predictions.csv'), 'utf8')), [7, 7, 8, 18]);
    expectClose(numbers(printed.slice(printed.lastIndexOf('PC1,'))), row.slice(0, 50));
  });

  test('bases', () => {
    // Cubic splines hold a parabola exactly.
    const rows = range(200, (i) => {
      const [hour, temperature, weekday] = [i % 24, (i * 7) % 31, i % 7];
      const daily = 3 * Math.sin((Math.PI * hour) / 12) - 2 * Math.cos((Math.PI * hour) / 4);
      return [hour, temperature, weekday, 50 + daily + (temperature - 15) ** 2 / 10 + 4 * weekday];
    });
    at('load.csv', csv('hour,temperature,weekday,demand', rows));
    const printed = runSample('--basis');
    expectWithin(estimates(printed, /^(sin|cos)\(/), [3, 0, 0, 0, 0, -2], 1e-5);
    expect(estimates(printed, /^spline\d\(temperature/)).toHaveLength(8);
    expectWithin(estimates(printed, /^weekday /), [4], 1e-5);
  });

  test('rows in parts', () => {
    for (const year of [2023, 2024]) copyFileSync('examples/playground/test/plane.parquet', at(`${year}.parquet`));
    const printed = runSample('merge');
    expect(printed).toContain('Rows: 16\n');
    // With α = 0.1, the centred rows of both files give [11.1, 12; 12, 24.1] w = [−14, −48].
    expectWithin(estimates(printed, /^[ab] /), [238.6 / 123.51, -364.8 / 123.51], 1e-5);
  });
});
