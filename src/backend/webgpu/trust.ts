// What the probe has found a device fit for.
import { GramianError } from '../../base/errors.js';
import { Job } from '../../job/job.js';
import { orAbort } from '../../rows/batches.js';
import type { GpuContext } from './context.js';
import { PastLimit } from './session.js';
import { unlessHung } from './waiting.js';

/** Gives the device a problem whose answer is known. Tells what it did wrong, in words that follow "it", if anything. */
export type Trial = (job: Job) => Promise<string | undefined>;

export function isDeviceFault(error: unknown): error is GramianError {
  return error instanceof GramianError && (error.code === 'DEVICE_LOST' || error.code === 'GPU_ERROR');
}

/** Bars the device from all further work. */
function distrust(context: GpuContext, fault: string): GramianError {
  const cause = `the device failed its self-test: it ${fault}`;
  const message = `WebGPU failed on ${context.adapter}: ${cause}. Update the GPU driver, or pass { backend: 'cpu' }.`;
  context.distrust ??= new GramianError('GPU_ERROR', message, { cause });
  return context.distrust;
}

/** Runs a part of the probe, as a job of its own that callers can share. A device that does not answer has failed. */
export async function underWatch<Result>(context: GpuContext, work: (job: Job) => Promise<Result>): Promise<Result> {
  if (context.distrust) throw context.distrust;
  const waits = new AbortController();
  const giveUp = () => {
    waits.abort(distrust(context, `gave no answer in ${context.patienceMs / 1000} s`));
    return waits.signal.reason;
  };
  const job = new Job({ threads: 1, signal: waits.signal });
  return unlessHung(work(job), context.patienceMs, giveUp, () => context.compiled);
}

async function attempt(context: GpuContext, trial: Trial): Promise<void> {
  const fault = await underWatch(context, trial).catch((error: unknown) => {
    // A fault that the device reports itself may pass, as a want of memory does, so it is not held against it.
    if (isDeviceFault(error) || error instanceof PastLimit) throw error;
    // The trial's answers come from the CPU's kernels, whose absence says nothing of the device.
    if (error instanceof GramianError && error.code === 'NO_WEBASSEMBLY') throw error;
    return `finds fault with sound rows (${(error as Error).message})`;
  });
  if (fault) throw distrust(context, fault);
}

/** Resolves once the device has passed trials of all these traits. It runs this one if some are new. */
export async function passTrial(context: GpuContext, traits: string[], trial: Trial, { signal }: Job): Promise<void> {
  const { trials } = context;
  const fresh = traits.filter((trait) => !trials.has(trait));
  if (fresh.length > 0) {
    const outcome = attempt(context, trial);
    for (const trait of fresh) trials.set(trait, outcome);
    outcome.catch(() => fresh.map((trait) => trials.delete(trait)));
  }
  await orAbort(Promise.all(traits.map((trait) => trials.get(trait))), signal);
  if (context.distrust) throw context.distrust;
}
