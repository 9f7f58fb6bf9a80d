import type { Diagnostics } from 'gramian';
import { roughly } from '../ui/format.ts';
import { type Context, timed } from '../work/context.ts';
import { CHECKS, type Measured } from './checks.ts';
import { WORKLOADS } from './workloads.ts';

export type Target = 'cpu' | 'webgpu';

/** A pass has no fault. A call that threw or hung has nothing else. */
export interface Verdict {
  readonly fault?: string;
  readonly error?: number;
  readonly diagnostics?: Diagnostics;
  readonly speed?: { rows: number; ms: number };
}

const DEFAULT_TOLERANCE = 1e-6;
/** A run this long has little noise, once the first has compiled the shaders. */
const STEADY_MS = 1000;

function faultIn({ error, diagnostics }: Measured, backend: Target, tolerance: number): string | undefined {
  if (!(error <= tolerance)) return `Wrong answer: off by ${roughly(error)}, where ${roughly(tolerance)} is allowed.`;
  if (diagnostics.fallback) return diagnostics.fallback;
  return diagnostics.backend === backend ? undefined : `Ran on ${diagnostics.backend}.`;
}

const judge = (measured: Measured, backend: Target, tolerance: number): Verdict => ({
  ...measured,
  fault: faultIn(measured, backend, tolerance),
});

export const listProblems = async () => ({
  checks: CHECKS.map(({ name, tolerance }) => ({ name: `${name}, to ${tolerance.toExponential()}` })),
  workloads: WORKLOADS.map(({ name, sizes }) => ({ name, sizes })),
});

export async function describeGpu(_: undefined, context: Context) {
  context.report('Asking for the GPU');
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' });
  const { vendor, architecture, description, isFallbackAdapter } = adapter?.info ?? {};
  const absence = navigator.gpu
    ? 'The browser offers no adapter.'
    : 'This browser lacks it, or the page is not on https.';
  const name = [vendor, architecture, description].filter(Boolean).join(' ') || 'unnamed';
  return {
    hasGpu: Boolean(adapter),
    facts: {
      WebGPU: adapter ? `${name}${isFallbackAdapter ? ' (software, so slower than the CPU)' : ''}` : `None. ${absence}`,
      ...(adapter && {
        'Largest binding': `${Math.round(adapter.limits.maxStorageBufferBindingSize / 2 ** 20)} MB`,
        'Packed dot product': navigator.gpu.wgslLanguageFeatures?.has('packed_4x8_integer_dot_product') ? 'Yes' : 'No',
      }),
    },
  };
}

export async function runCheck({ index, backend }: { index: number; backend: Target }, context: Context) {
  const { name, tolerance, run } = CHECKS[index];
  context.report(name, index / CHECKS.length);
  return judge(await run({ backend, tolerance, signal: context.signal }), backend, tolerance);
}

/** The fastest of up to three runs, upload included. Every run's answer is checked. */
export async function timeWorkload(
  { index, rows, backend }: { index: number; rows: number; backend: Target },
  context: Context,
): Promise<Verdict> {
  const { name, prepare } = WORKLOADS[index];
  const run = prepare(rows);
  let best: Verdict = {};
  for (let repeat = 0; repeat < 3; repeat++) {
    await context.pause(name, repeat / 3);
    // Its reports of progress tell the page that a slow device has not hung.
    const job = context.job(name, backend);
    const [measured, ms] = await timed(() => run(job));
    const verdict = judge(measured, backend, DEFAULT_TOLERANCE);
    if (verdict.fault) return verdict;
    if (!best.speed || ms < best.speed.ms) best = { ...verdict, speed: { rows, ms } };
    if (repeat > 0 && ms > STEADY_MS) break;
  }
  return best;
}
