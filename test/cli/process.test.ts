// What only a real process shows: pipes, signals, and the manual's shell samples.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter } from 'node:path';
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
