// Whole processes, start-up included: `gramian fit` beside pandas and scikit-learn.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { FLIGHTS, generatedCsv } from './tables.ts';

const ROUNDS = 3;

interface Run {
  output: { intercept: number; coefficients: number[] };
  seconds: number;
  megabytes: number;
}

export function raceCommands(python: string): void {
  const csv = generatedCsv('million', 1e6, 8, (value) => value.toFixed(3));
  const jobs = {
    'flights-3m.parquet': ['delay', 'distance', FLIGHTS],
    'the same, ten times': ['delay', 'distance', ...Array<string>(10).fill(FLIGHTS)],
    'CSV, 1,000,000 × 8': ['x0', 'x1,x2,x3,x4,x5,x6,x7', csv],
  };
  const measure = (...command: string[]): Run =>
    JSON.parse(execFileSync(python, ['bench/files/measure.py', ...command], { encoding: 'utf8' }));
  const results = Object.entries(jobs).map(([job, [target, features, ...files]]) => {
    const rounds = Array.from({ length: ROUNDS }, () => [
      measure(
        process.execPath,
        'dist/cli/main.js',
        'fit',
        ...files,
        '--target',
        target,
        '--features',
        features,
        '--json',
      ),
      measure(python, 'bench/files/peer.py', target, features, ...files),
    ]);
    const [ours, theirs] = rounds[0].map(({ output }) => [output.intercept, ...output.coefficients]);
    assert(
      ours.every((value, j) => Math.abs(value - theirs[j]) < 1e-6 * (1e-3 + Math.abs(value))),
      `The fits of ${job} differ.`,
    );
    const median = (side: number, figure: 'seconds' | 'megabytes') =>
      Number(
        rounds
          .map((round) => round[side][figure])
          .sort((a, b) => a - b)
          [ROUNDS >> 1].toPrecision(3),
      );
    const [seconds, megabytes] = [median(0, 'seconds'), median(0, 'megabytes')];
    return { job, seconds, 'peer seconds': median(1, 'seconds'), MB: megabytes, 'peer MB': median(1, 'megabytes') };
  });
  console.log(`gramian fit beside pandas and scikit-learn: medians of ${ROUNDS} interleaved runs.`);
  console.table(results);
}
