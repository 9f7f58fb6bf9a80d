// How fast a device is, from some milliseconds of work that grows until it outlasts the wait for it.
import busy from '../../../shaders/rates.wgsl';
import { clamp } from '../../base/numbers.js';
import type { Job } from '../../job/job.js';
import { orAbort } from '../../rows/batches.js';
import type { GpuContext } from './context.js';
import type { GpuSession } from './session.js';
import { underWatch } from './trust.js';
import { prompting } from './waiting.js';
import { inSession } from './webgpu.js';

export interface DeviceRates {
  /** The wait for work that takes no time. */
  readonly latencyMs: number;
  /** Bytes a millisecond. */
  readonly upload: number;
  /** Instructions a millisecond, at the peak: multiply-adds in f32, and dot products of four bytes. */
  readonly f32: number;
  readonly integer: number;
}

/** The share of the peak that a kernel is taken to reach, since it also has to load its operands. */
export const KERNEL_SHARE = 0.2;

/** Clocks in a page may tick only once a millisecond. */
const LONG_ENOUGH_MS = 2;
const STEPS = 512;
/** Of shaders/rates.wgsl. */
const GROUP_WORK = 64 * 16 * STEPS;
const MOST_GROUPS = 2 ** 17;
const [PIECE_BYTES, MOST_PIECES] = [1 << 20, 64];

/** Windows resets a GPU after 2,000. */
const SUBMISSION_MS = 100;

/** The bounds keep a mistaken timing from doing harm. */
export function submissionWork({ f32, integer }: DeviceRates): number {
  return clamp(SUBMISSION_MS * KERNEL_SHARE * Math.min(f32, integer), 2 ** 24, 2 ** 33);
}

async function measure(session: GpuSession, signal?: AbortSignal): Promise<DeviceRates> {
  const { device } = session.context;
  const kernel = await session.kernel(busy);
  const [sink, piece] = [session.buffer(PIECE_BYTES), new Uint8Array(PIECE_BYTES).fill(1)];
  const time = async (record: () => void) => {
    const start = performance.now();
    record();
    await session.submit();
    await prompting(device, orAbort(device.queue.onSubmittedWorkDone(), signal));
    return performance.now() - start;
  };
  // Work that is being timed is not to be cut.
  const compute = (integer: number, groups: number, steps = STEPS) =>
    session.dispatch(kernel, { groups, work: 0 }, { integer, steps }, { sink });
  const upload = (pieces: number) => {
    for (let left = pieces; left > 0; left--) session.send(sink, piece);
  };

  let latencyMs = Number.POSITIVE_INFINITY;
  for (let round = 0; round < 3; round++) latencyMs = Math.min(latencyMs, await time(() => compute(0, 1, 0)));
  const enough = Math.max(LONG_ENOUGH_MS, latencyMs);
  const rate = async (record: (units: number) => void, most: number) => {
    const busyMs = async (units: number) => Math.max((await time(() => record(units))) - latencyMs, enough / 16);
    for (let units = 1; ; ) {
      let ms = await busyMs(units);
      // One long time may be a stall of the host's.
      if (ms >= enough) ms = Math.min(ms, await busyMs(units));
      if (ms >= enough || units === most) return units / ms;
      units = Math.min(most, Math.ceil((units * 1.5 * enough) / ms));
    }
  };
  const rates = {
    latencyMs,
    upload: PIECE_BYTES * (await rate(upload, MOST_PIECES)),
    f32: GROUP_WORK * (await rate((groups) => compute(0, groups), MOST_GROUPS)),
    integer: GROUP_WORK * (await rate((groups) => compute(1, groups), MOST_GROUPS)),
  };
  // Commands that failed take no time.
  await session.check();
  return rates;
}

/** Times the device once, and sizes its submissions by what it finds. */
export function ratesOf(context: GpuContext): Promise<DeviceRates> {
  const timing = ({ signal }: Job) => inSession(context, (session) => measure(session, signal));
  context.rates ??= underWatch(context, timing).then(
    (rates) => {
      context.submissionWork = submissionWork(rates);
      return rates;
    },
    (error: unknown) => {
      context.rates = undefined;
      throw error;
    },
  );
  return context.rates;
}
