// One feature at one size, timed in a process or page that has run nothing else.
import { pool } from '../../src/backend/cpu/threads/pool.ts';
import { Random } from '../problems/random.ts';
import { FEATURES } from './all.ts';
import type { Sample, Settings } from './feature.ts';

export interface Cell {
  /** Its place in FEATURES. */
  index: number;
  large: boolean;
  seed: number;
}

export interface Setup {
  options: Settings;
  /** Shares even the passes that the library would keep on one thread, to show whether it is right to. */
  forceWorkers?: boolean;
}

export interface Timing {
  rows: number;
  cols: number;
  /** The first call, in the first setup. */
  firstMs: number;
  /** The median in each setup. */
  warmMs: number[];
  readBytes: number;
  writeBytes: number;
  multiplyAdds: number;
}

const SMALL_ROWS = 1000;
/** Narrower inputs keep their columns, which their bases depend on. */
const VARIED_COLS = 9;
/** Short calls are repeated for this long, to rise above the clock's resolution. */
const SAMPLE_MS = 5;
const LEAST_ROUNDS = 3;

function sampleOf({ index, large, seed }: Cell): Omit<Sample, 'options'> {
  const random = new Random(seed * FEATURES.length + index);
  const near = (size: number) => random.odd(0.85 * size, 1.15 * size);
  const { shape } = FEATURES[index];
  const [rows, cols] = [near(large ? shape[0] : SMALL_ROWS), shape[1] < VARIED_COLS ? shape[1] : near(shape[1])];
  const [x, y] = [random.normals(rows, cols), random.normals(rows, 1).data];
  for (let row = 0; row < rows; row++) for (let j = 0; j < cols; j++) y[row] += x.data[row * cols + j] / (1 + j);
  return { x, y };
}

/** The bytes of the arrays and text in a result. */
function bytesIn(value: unknown, seen = new Set<unknown>()): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null || seen.has(value)) return 0;
  seen.add(value);
  if (ArrayBuffer.isView(value)) return value.byteLength;
  return Object.values(value).reduce((sum: number, field) => sum + bytesIn(field, seen), 0);
}

async function meanMs(call: () => unknown): Promise<number> {
  const start = performance.now();
  for (let calls = 1; ; calls++) {
    await call();
    const elapsed = performance.now() - start;
    if (elapsed >= SAMPLE_MS) return elapsed / calls;
  }
}

async function firstCall(cell: Cell, sample: Omit<Sample, 'options'>, options: Settings) {
  const call = await FEATURES[cell.index].prepare({ ...sample, options });
  globalThis.gc?.();
  const start = performance.now();
  const result = await call();
  return { call, result, firstMs: performance.now() - start };
}

export async function timeFirstCall(cell: Cell, options: Settings): Promise<number> {
  return (await firstCall(cell, sampleOf(cell), options)).firstMs;
}

/** The setups take turns for about `budgetMs`, of which the first third only warms them up. */
export async function timeCell(cell: Cell, setups: Setup[], budgetMs: number): Promise<Timing> {
  const feature = FEATURES[cell.index];
  const sample = sampleOf(cell);
  const { rows, cols } = sample.x;
  const { call, result, firstMs } = await firstCall(cell, sample, setups[0].options);
  const calls = [call];
  for (const { options } of setups.slice(1)) calls.push(await feature.prepare({ ...sample, options }));

  const times = calls.map((): number[] => []);
  const { leastGainMs } = pool;
  // Earns the workers, which passes with nothing to gain never would.
  await pool.allowance(1000, 1);
  for (const end = performance.now() + budgetMs; times[0].length < LEAST_ROUNDS || performance.now() < end; )
    for (const [which, each] of calls.entries()) {
      pool.leastGainMs = setups[which].forceWorkers ? Number.NEGATIVE_INFINITY : leastGainMs;
      times[which].push(await meanMs(each));
    }
  const warm = times.map((all) => all.slice(all.length / 3).sort((a, b) => a - b));
  return {
    rows,
    cols,
    firstMs,
    warmMs: warm.map((sorted) => sorted[(sorted.length - 1) >> 1]),
    readBytes: feature.bytes?.(rows, cols) ?? 8 * rows * (cols + 1),
    writeBytes: bytesIn(result),
    multiplyAdds: feature.multiplyAdds(rows, cols),
  };
}
