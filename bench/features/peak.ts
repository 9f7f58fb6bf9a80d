import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';

/**
 * A tile of 2 by 4 sums whose operands come from the nearest cache. Loops on registers alone are slower: one more
 * value makes V8 spill, and fewer leave pipes idle.
 */
const CHAINS = 8;
const LANES = 4;
const STEPS = 2e7;
const ROUNDS = 15;

const lines = (count: number, line: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join('\n');
const row = (i: number) => `const left${i} = v128.load(at, ${64 + 16 * i});
  ${lines(4, (j) => `sum${4 * i + j} = f32x4.add(sum${4 * i + j}, f32x4.mul(right${j}, left${i}));`)}`;
const SOURCE = `export function spin(steps: i32, one: f32): void {
  ${lines(CHAINS, (i) => `let sum${i} = f32x4.splat(one - ${i});`)}
  for (let step = 0; step < steps; step += 200) {
    let at: usize = 0;
    do {
      ${lines(4, (j) => `const right${j} = v128.load(at, ${16 * j});`)}
      ${lines(2, row)}
      at += 64;
    } while (at !== 200 * 64);
  }
  ${lines(CHAINS, (i) => `v128.store(${32768 + 16 * i}, sum${i});`)}
}`;

const WORKER = `const { parentPort, workerData } = require('node:worker_threads');
const { spin } = new WebAssembly.Instance(new WebAssembly.Module(workerData)).exports;
parentPort.on('message', (steps) => parentPort.postMessage(spin(steps, 1)));`;

function compile(folder: string): Buffer {
  writeFileSync(join(folder, 'peak.ts'), SOURCE);
  const compiler = createRequire(import.meta.url).resolve('assemblyscript/bin/asc.js');
  const flags = ['--runtime', 'stub', '--enable', 'simd', '--initialMemory', '1', '-o', 'peak.wasm'];
  execFileSync(process.execPath, [compiler, 'peak.ts', ...flags], { cwd: folder, stdio: 'inherit' });
  return readFileSync(join(folder, 'peak.wasm'));
}

/** The f32 multiply-adds a millisecond that WebAssembly's 128-bit vectors reach, on all cores at once. */
export async function measurePeak(folder: string): Promise<number> {
  const binary = compile(folder);
  const workers = Array.from(
    { length: availableParallelism() },
    () => new Worker(WORKER, { eval: true, workerData: binary, execArgv: [] }),
  );
  let leastMs = Number.POSITIVE_INFINITY;
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    for (const worker of workers) worker.postMessage(STEPS);
    await Promise.all(workers.map((worker) => once(worker, 'message')));
    leastMs = Math.min(leastMs, performance.now() - start);
  }
  await Promise.all(workers.map((worker) => worker.terminate()));
  return (workers.length * STEPS * CHAINS * LANES) / leastMs;
}
