/** One job: gramian and a peer take turns, so that a change in the machine's load falls on both alike. */
import { setTimeout as sleep } from 'node:timers/promises';
import { median } from '../harness/race.ts';
import type { Connection } from '../harness/runtime.ts';
import type { Request } from '../host/host.ts';
import type { PackedProblem } from '../host/transfer.ts';
import type { Job, Peer } from './job.ts';

export interface Timing {
  ms: number;
  peerMs: number;
  /** Of agreement, against the largest of the numbers compared. */
  digits: number;
}

export interface Outcome {
  coldMs: number;
  ms: number;
  peers: ({ name: string } & (Timing | { error: string }))[];
}

/** Short calls are repeated for this long, to rise above the clock's resolution. */
const SAMPLE_MS = 30;
/** The engine takes many calls to compile all of one, and workers start only once passes have earned them. */
const WARM_UP_MS = 700;
/** The threads of a BLAS spin for a while after a call. */
const SETTLE_MS = 100;
const [LEAST_ROUNDS, MOST_ROUNDS] = [3, 5];
/** A peer's first call that takes longer than this is mostly work, and is its only sample. */
const LONG_CALL_MS = 4000;
const COMPARED_VALUES = 19_997;
const MAX_DIGITS = 15;

async function ask<Value = number>(host: Connection, method: string, ...args: unknown[]): Promise<Value> {
  const reply = await host.send({ method, args } as Request);
  if ('error' in reply) throw new Error(reply.error);
  return reply.value as Value;
}

function digitsOf(ours: number[], answer: number | Float64Array): number {
  const theirs = typeof answer === 'number' ? [answer] : [...answer];
  if (theirs.length !== ours.length) throw new Error(`It gave ${theirs.length} values, and gramian ${ours.length}.`);
  const error = Math.max(...ours.map((value, i) => Math.abs(value - theirs[i])));
  return Math.max(0, Math.min(MAX_DIGITS, -Math.log10(error / Math.max(...ours.map(Math.abs)))));
}

async function takeTurns(ours: Connection, theirs: Connection, budgetMs: number): Promise<Omit<Timing, 'digits'>> {
  const firstMs = await ask(theirs, 'repeat', 0);
  const [own, other]: number[][] = [[], firstMs > LONG_CALL_MS ? [firstMs] : []];
  const end = performance.now() + budgetMs;
  while (own.length < LEAST_ROUNDS || (own.length < MOST_ROUNDS && performance.now() < end)) {
    if (firstMs <= LONG_CALL_MS) other.push(await ask(theirs, 'repeat', SAMPLE_MS));
    await sleep(SETTLE_MS);
    own.push(await ask(ours, 'repeat', SAMPLE_MS));
  }
  return { ms: median(own), peerMs: median(other) };
}

/** `ours` is a new process, so its first call is cold. A peer's failure is part of the outcome, and gramian's throws. */
export async function contest(
  job: Job,
  packed: PackedProblem,
  ours: Connection,
  hostOf: (peer: Peer) => Connection,
  budgetMs: number,
): Promise<Outcome> {
  await ask(ours, 'load', job.id, packed);
  const coldMs = await ask(ours, 'repeat', 0);
  await ask(ours, 'repeat', WARM_UP_MS);
  const outcome: Outcome = { coldMs, ms: await ask(ours, 'repeat', SAMPLE_MS), peers: [] };
  const [answer, shared] = [await ask<number[]>(ours, 'answer', COMPARED_VALUES), await ask(ours, 'share')];
  for (const peer of job.peers) {
    const theirs = hostOf(peer);
    try {
      await ask(theirs, 'load', peer, packed, shared);
      const times = await takeTurns(ours, theirs, budgetMs);
      outcome.peers.push({
        name: peer.name,
        ...times,
        digits: digitsOf(answer, await ask(theirs, 'answer', COMPARED_VALUES)),
      });
    } catch (error) {
      outcome.peers.push({ name: peer.name, error: (error as Error).message });
    }
  }
  return outcome;
}
