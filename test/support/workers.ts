import { machine } from '../../src/backend/cpu/threads/machine.ts';
import type { Request } from '../../src/backend/cpu/threads/messages.ts';
import { pool } from '../../src/backend/cpu/threads/pool.ts';
import { findPlatform, type Platform, type Thread } from '../../src/backend/cpu/threads/spawn.ts';

export const WORKERS = 2;

/** What the library has done with its workers. */
export interface Watch {
  started: number;
  stopped: number;
  chunks: number;
  /** Called once a chunk has been sent to a worker. */
  onChunk?(worker: Thread): void;
}

/** Runs `use` with a fresh pool of real, watched workers, as on a machine with `WORKERS` + 1 cores. */
export async function withWorkers(
  use: (watch: Watch) => Promise<void>,
  replace?: (real: Platform) => Platform['spawn'],
): Promise<void> {
  const real = await findPlatform();
  const watch: Watch = { started: 0, stopped: 0, chunks: 0 };
  const watched: Platform['spawn'] = (hear) => {
    watch.started++;
    const worker = (replace?.(real) ?? real.spawn)(hear);
    return {
      postMessage(request: Request, transfer) {
        worker.postMessage(request, transfer);
        if (request.kind !== 'add') return;
        watch.chunks++;
        watch.onChunk?.(worker);
      },
      terminate() {
        watch.stopped++;
        worker.terminate();
      },
    };
  };
  const { leastGainMs } = pool;
  pool.retire();
  // So that tests can keep their inputs small.
  Object.assign(pool, { platform: { cores: WORKERS + 1, spawn: watched }, leastGainMs: 0.5 });
  try {
    await use(watch);
  } finally {
    pool.retire();
    Object.assign(pool, { platform: real, leastGainMs });
    Object.assign(machine, { cores: real.cores, blocked: false });
  }
}

/** Resolves when all the workers are idle, or known to be blocked. */
export async function startWorkers(): Promise<void> {
  await pool.allowance(1000, WORKERS);
  while (!machine.blocked && [...pool.helpers].filter(({ idle }) => idle).length < WORKERS) {
    const borrowed = Array.from({ length: WORKERS }, () => pool.borrow(WORKERS, () => {}));
    for (const helper of borrowed) if (helper) pool.giveBack(helper);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}
