// The workers. Each is lent to one pass at a time, and they start only as work shows that they would repay it.
import { isWorkerd } from '../../../base/runtime.js';
import { kernelModules } from '../../../simd/kernels.js';
import { machine } from './machine.js';
import type { Reply } from './messages.js';
import { findPlatform, type Platform, type Thread } from './spawn.js';

/** A worker is started for each such span that workers could have saved, since that is about what starting it takes. */
const START_MS = 40;
/** Workers that no pass has used for this long are stopped, which frees their memory. */
const IDLE_MS = 10_000;

export class Helper {
  /** Set by the pass that has borrowed it. */
  listener?: (reply: Reply) => void;
  /** Memory for chunks, kept because fresh pages cost more than the copy into them. */
  readonly buffers: ArrayBuffer[] = [];
  readonly thread: Thread;
  private ready = false;

  constructor(platform: Platform) {
    this.thread = platform.spawn((reply) => this.hear(reply));
    pool.helpers.add(this);
    this.thread.postMessage({ kind: 'start', kernels: kernelModules() });
  }

  get idle(): boolean {
    return this.ready && !this.listener;
  }

  stop(): void {
    this.listener = undefined;
    if (pool.helpers.delete(this)) this.thread.terminate();
  }

  private hear(reply: Reply): void {
    if (!pool.helpers.has(this)) return;
    this.listener?.(reply);
    if (reply.kind === 'ready') this.ready = true;
    if (reply.kind !== 'failed') return;
    // One that never started was refused, by a Content-Security-Policy for one, and so would the next be.
    machine.blocked ||= !this.ready;
    this.stop();
  }
}

class Pool {
  readonly helpers = new Set<Helper>();
  /** A pass with less to gain loses it in waking the workers. */
  leastGainMs = 1;
  platform?: Platform;
  /** Milliseconds that workers could have saved, since they were last stopped. */
  private demand = 0;
  private retirement?: ReturnType<typeof setTimeout>;

  /** How many workers a pass with this much to gain should hope for, of the `useful` that it could keep busy. */
  async allowance(gainMs: number, useful: number, threads?: number): Promise<number> {
    // It has no workers, and one request must not clear another's timer.
    if (isWorkerd) return 0;
    this.demand += Math.max(gainMs, 0);
    this.retireLater();
    const earned = Math.max(Math.floor(this.demand / START_MS), this.helpers.size);
    if (earned === 0 || (machine.blocked && this.helpers.size === 0)) return 0;
    try {
      this.platform ??= await findPlatform();
      machine.cores = this.platform.cores;
    } catch {
      machine.blocked = true;
      return 0;
    }
    return Math.min(earned, useful, (threads ?? this.platform.cores) - 1);
  }

  /** An idle worker. If there is none, and fewer than `wanted` in all, it starts one for a later call. */
  borrow(wanted: number, listener: Helper['listener']): Helper | undefined {
    for (const helper of this.helpers) if (helper.idle) return Object.assign(helper, { listener });
    try {
      if (!machine.blocked && this.helpers.size < wanted) new Helper(this.platform as Platform);
    } catch {
      machine.blocked = true;
    }
    return undefined;
  }

  giveBack(helper: Helper): void {
    helper.listener = undefined;
    this.retireLater();
  }

  /** Stops the workers that no pass has. */
  retire(): void {
    this.demand = 0;
    for (const helper of this.helpers) if (!helper.listener) helper.stop();
  }

  private retireLater(): void {
    clearTimeout(this.retirement);
    this.retirement = setTimeout(() => this.retire(), IDLE_MS);
    // Deno's timers are numbers, which it has a call of its own for.
    const { Deno } = globalThis as { Deno?: { unrefTimer(timer: unknown): void } };
    if (typeof this.retirement === 'number') Deno?.unrefTimer(this.retirement);
    else (this.retirement as { unref?(): void }).unref?.();
  }
}

export const pool = /* @__PURE__ */ new Pool();
