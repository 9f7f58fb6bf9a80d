/** Entry of the process that times one of gramian's jobs. Its last argument is the folder with the data's files. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type PackedProblem, unpackProblem } from '../host/transfer.ts';
import type { Data, Job, Numbers } from './job.ts';
import { JOBS } from './jobs/index.ts';

const folder = process.argv[process.argv.length - 1];
let job: Job;
let data: Data;
let ready: unknown;
let result: unknown;

/** peers.py and peers.R answer the same requests, but for `share`. */
const host = {
  async load(id: string, packed: PackedProblem) {
    job = JOBS.find((each) => each.id === id) as Job;
    data = await unpackProblem<Data>(
      packed,
      async (file) => (await readFile(join(folder, file))).buffer as ArrayBuffer,
    );
    ready = await job.prepare?.(data);
    globalThis.gc?.();
  },
  /** The mean time of a call, over at least `ms`. */
  async repeat(ms: number) {
    const start = performance.now();
    for (let calls = 1; ; calls++) {
      result = await job.call(data, ready);
      const elapsed = performance.now() - start;
      if (elapsed >= ms) return elapsed / calls;
    }
  },
  /** Evenly spaced values of the answer, under twice `count` of them, with 0 for NaN. */
  async answer(count: number) {
    const found =
      (await job.answer?.(result, data)) ?? (result as { coefficients?: Numbers }).coefficients ?? (result as Numbers);
    const values = 'data' in found ? found.data : found;
    const step = Math.max(1, Math.floor(values.length / count));
    return Array.from({ length: Math.ceil(values.length / step) }, (_, i) => values[i * step] || 0);
  },
  share: () => job.share?.(result) ?? {},
};

process.on('message', async ({ method, args }: { method: keyof typeof host; args: unknown[] }) => {
  try {
    process.send?.({ value: await Reflect.apply(host[method], host, args) });
  } catch (error) {
    process.send?.({ error: String(error) });
  }
});
process.on('disconnect', () => process.exit());
