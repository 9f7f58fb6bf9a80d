import type { Settings } from '../contenders/contender.ts';
import type { ContenderName } from '../contenders/registry.ts';
import type { Diagnostics } from '../problems/problem.ts';
import type { Score } from '../reference/judge.ts';
import { watchPeakMemory } from './memory.ts';
import { ask, type Connection, type Runtime } from './runtime.ts';
import type { Staged } from './stage.ts';

export const SCIKIT_LEARN = 'scikit-learn';

export interface Entry {
  name: ContenderName | typeof SCIKIT_LEARN;
  settings?: Settings;
  /** For a contender that does not run in JavaScript. */
  runtime?: Runtime;
}

export interface Measurement extends Entry, Score {
  coldMs: number;
  warmMs: number[];
  peakBytes?: number;
  diagnostics?: Diagnostics;
}

export type Result = Measurement | (Entry & { error: string });

export const MIN_PEER_DIGITS = 3;
/** Enough for a median to shrug off one disturbed sample. Only long calls get fewer. */
const MIN_SAMPLES = 3;
const MAX_SAMPLES = 9;
/** A peer this many times slower than another on a long first call cannot set the bar, and is not called again. */
const OUTCLASSED = 1.7;

export function isMeasured(result: Result): result is Measurement {
  return !('error' in result);
}

export function isWrong({ digits }: Measurement): boolean {
  return digits < MIN_PEER_DIGITS;
}

/** Those in JavaScript, unless `foreign`. */
export function validPeers(results: Result[], foreign = false): Measurement[] {
  return results
    .filter(isMeasured)
    .filter((result) => result.name !== 'gramian' && !!result.runtime === foreign && !isWrong(result));
}

export function median(values: number[]): number {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2;
}

export function warmMedian({ warmMs }: Measurement): number | undefined {
  return warmMs.length ? median(warmMs) : undefined;
}

async function measureCold(connection: Connection, entry: Entry, { packed, judge }: Staged): Promise<Measurement> {
  await ask(connection, 'load', entry.name as ContenderName, entry.settings ?? {}, packed);
  const peak = watchPeakMemory(await connection.processIds());
  const coldMs = await ask(connection, 'firstCall');
  const peakBytes = peak();
  const answer = await ask(connection, 'firstAnswer');
  return { ...entry, coldMs, warmMs: [], peakBytes, diagnostics: answer.diagnostics, ...judge(answer) };
}

function wantsSample(result: Measurement, results: Result[], budgetMs: number): boolean {
  const { warmMs } = result;
  const longCallMs = 2 * budgetMs;
  if (warmMs.length >= MIN_SAMPLES) return warmMs.reduce((sum, ms) => sum + ms) < budgetMs;
  if (warmMs.length > 0) return Math.min(...warmMs) < longCallMs;
  if (result.name === 'gramian' || result.runtime || result.coldMs < longCallMs) return true;
  return validPeers(results).every((peer) => result.coldMs < OUTCLASSED * peer.coldMs);
}

/**
 * Each contender gets a process of its own, so its first call is truly cold and its memory is its own.
 * Warm samples are then taken in turns, so that a change in the machine's load falls on all alike.
 */
export async function race(runtime: Runtime, staged: Staged, entries: Entry[], budgetMs: number): Promise<Result[]> {
  const connections: Connection[] = [];
  const results: Result[] = [];
  const failure = (i: number) => (error: Error) => ({ ...entries[i], error: error.message });
  try {
    for (const [i, entry] of entries.entries()) {
      connections[i] = await (entry.runtime ?? runtime).connect();
      results[i] = await measureCold(connections[i], entry, staged).catch(failure(i));
    }
    for (let round = 0; round < MAX_SAMPLES; round++) {
      for (const [i, result] of results.entries()) {
        if (!isMeasured(result) || !wantsSample(result, results, budgetMs)) continue;
        const extend = (ms: number) => ({ ...result, warmMs: [...result.warmMs, ms] });
        results[i] = await ask(connections[i], 'sample').then(extend, failure(i));
      }
    }
    return results;
  } finally {
    await Promise.all(connections.map((connection) => connection.close()));
  }
}
