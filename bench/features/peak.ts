import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';

/** Enough independent products and sums to fill every pipe, and few enough to stay in 16 registers. */
const CHAINS = 7;
const LANES = 4;
const STEPS = 2e7;
const ROUNDS = 5;

const each = (line: (i: number) => string) => Array.from({ length: CHAINS }, (_, i) => line(i)).join('\n');
const SOURCE = `export function spin(steps: i32, one: f32): void {
  const unit = f32x4.splat(one);
  ${each((i) => `let product${i} = f32x4.splat(one + ${i}), sum${i} = f32x4.splat(one - ${i});`)}
  for (let step = 0; step < steps; step++) {
    ${each((i) => `product${i} = f32x4.mul(product${i}, unit); sum${i} = f32x4.add(sum${i}, unit);`)}
  }
  ${each((i) => `v128.store(${16 * i}, f32x4.add(product${i}, sum${i}));`)}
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
