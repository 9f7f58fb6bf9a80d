import { GramianError } from '../../base/errors.js';
import type { GpuContext } from './context.js';
import { unlessHung } from './waiting.js';

/** Bars the device from all further work. `fault` continues "the device". */
export function distrust(context: GpuContext, fault: string): GramianError {
  const cause = `the device failed its self-test: it ${fault}`;
  const message = `WebGPU failed on ${context.adapter}: ${cause}. Update the GPU driver, or pass { backend: 'cpu' }.`;
  context.distrust ??= new GramianError('GPU_ERROR', message, { cause });
  return context.distrust;
}

/** Runs a part of the probe, unless the device has failed one. It fails this one by not answering. */
export async function underWatch<Result>(context: GpuContext, work: () => Promise<Result>): Promise<Result> {
  if (context.distrust) throw context.distrust;
  const { patienceMs } = context;
  return unlessHung(work(), patienceMs, () => distrust(context, `gave no answer in ${patienceMs / 1000} s`));
}
