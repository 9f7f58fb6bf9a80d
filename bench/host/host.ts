import type { Call, Contender, Settings } from '../contenders/contender.ts';
import { CONTENDERS, type ContenderName } from '../contenders/registry.ts';
import { describeAdapter } from '../gpu/adapter.ts';
import { measureCeilings } from '../gpu/ceilings.ts';
import { profileOnGpu } from '../gpu/profile.ts';
import type { Answer } from '../problems/problem.ts';
import { type PackedProblem, unpackProblem } from './transfer.ts';

export interface Platform {
  read(file: string): Promise<ArrayBuffer>;
  /** Also makes it available as `navigator.gpu`. */
  gpu(): Promise<GPU | undefined>;
}

/** Short calls are repeated for this long, to rise above the clock's resolution. */
const SAMPLE_MS = 30;

/** A shorter call runs for this long before it is timed, since the engine takes many calls to compile all of it. */
const WARM_UP_MS = 1000;

/** The mean time of a call, over at least `ms`. */
async function repeat(call: Call, ms: number): Promise<number> {
  const start = performance.now();
  for (let calls = 1; ; calls++) {
    await call();
    const elapsed = performance.now() - start;
    if (elapsed >= ms) return elapsed / calls;
  }
}

/** What runs inside the process or page that holds one contender. */
export function createHost({ read, gpu }: Platform) {
  let contender: Contender;
  let call: Call;
  let firstAnswer: Answer;
  let warm = false;

  return {
    async load(name: ContenderName, settings: Settings, problem: PackedProblem) {
      if (name.includes('webgpu') || settings.backend === 'webgpu') await gpu();
      contender = await CONTENDERS[name]();
      call = await contender.prepare(await unpackProblem(problem, read), settings);
      // Garbage from loading would otherwise be collected inside the first call, and hide its memory.
      globalThis.gc?.();
    },
    async firstCall() {
      const start = performance.now();
      await contender.start?.();
      firstAnswer = await call();
      return performance.now() - start;
    },
    /** Asked for separately, so that the memory it takes to send is not counted against the call. */
    firstAnswer: async () => firstAnswer,
    async sample() {
      const ms = await repeat(call, SAMPLE_MS);
      if (warm || ms >= WARM_UP_MS) return ms;
      warm = true;
      await repeat(call, WARM_UP_MS);
      return repeat(call, SAMPLE_MS);
    },
    adapter: async () => describeAdapter(await gpu()),
    ceilings: async () => measureCeilings(await gpu()),
    async profile(settings: Settings, packed: PackedProblem) {
      const [gramian, problem] = await Promise.all([CONTENDERS.gramian(), unpackProblem(packed, read)]);
      return profileOnGpu(await gpu(), async (device) => gramian.prepare(problem, { ...settings, device }));
    },
  };
}

export type Host = ReturnType<typeof createHost>;

export interface Request {
  method: keyof Host;
  args: unknown[];
}

export type Reply = { value: unknown } | { error: string };

export async function respond(host: Host, { method, args }: Request): Promise<Reply> {
  try {
    return { value: await Reflect.apply(host[method], host, args) };
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) };
  }
}
