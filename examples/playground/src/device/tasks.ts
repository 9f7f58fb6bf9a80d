import { type Diagnostics, fitLinear } from 'gramian';
import { roughly } from '../ui/format.ts';
import { type Context, timed } from '../work/context.ts';
import { CHECKS, type Measured, measure } from './checks.ts';
import { pairedRows } from './problems.ts';

export type Target = 'cpu' | 'webgpu';

/** A pass has no fault. A call that threw has no error or diagnostics. */
export interface Verdict {
  readonly fault?: string;
  readonly error?: number;
  readonly diagnostics?: Diagnostics;
}

export interface Timing extends Verdict {
  readonly speed?: { rows: number; ms: number; gflops: number };
}

const BENCHMARK_TOLERANCE = 1e-3;
const [LONG_ENOUGH_MS, LONGEST_MS, MOST_VALUES] = [50, 300, 2 ** 24];

function faultIn({ error, diagnostics }: Measured, backend: Target, tolerance: number): string | undefined {
  if (!(error <= tolerance)) return `Wrong answer: off by ${roughly(error)}, where ${roughly(tolerance)} is allowed.`;
  if (diagnostics.fallback) return `Fell back to the CPU: ${diagnostics.fallback}`;
  return diagnostics.backend === backend ? undefined : `Ran on ${diagnostics.backend}.`;
}

async function judge(work: () => Promise<Measured>, backend: Target, tolerance: number): Promise<Verdict> {
  try {
    const measured = await work();
    return { ...measured, fault: faultIn(measured, backend, tolerance) };
  } catch (error) {
    return { fault: (error as Error).message };
  }
}

export async function describeDevice() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' });
  const { vendor, architecture, description, isFallbackAdapter } = adapter?.info ?? {};
  const absence = navigator.gpu
    ? 'The browser offers no adapter.'
    : 'This browser lacks it, or the page is not on https.';
  const name = [vendor, architecture, description].filter(Boolean).join(' ') || 'unnamed';
  return {
    hasGpu: Boolean(adapter),
    checks: CHECKS.map(({ name, tolerance }) => ({ name, tolerance })),
    facts: {
      WebGPU: adapter ? `${name}${isFallbackAdapter ? ' (software, so slower than the CPU)' : ''}` : `None. ${absence}`,
      ...(adapter && {
        'Largest binding': `${Math.round(adapter.limits.maxStorageBufferBindingSize / 2 ** 20)} MB`,
        'Packed dot product': navigator.gpu.wgslLanguageFeatures.has('packed_4x8_integer_dot_product') ? 'Yes' : 'No',
      }),
      'CPU threads': String(navigator.hardwareConcurrency),
      Browser: navigator.userAgent,
    },
  };
}

export type Device = Awaited<ReturnType<typeof describeDevice>>;

export function runCheck({ index, backend }: { index: number; backend: Target }, context: Context): Promise<Verdict> {
  const { name, tolerance, run } = CHECKS[index];
  context.report(name, index / CHECKS.length);
  return judge(() => run({ backend, tolerance, signal: context.signal }), backend, tolerance);
}

/** The fastest of three fits, upload included. Every fit's answer is checked. */
export async function benchmark(
  { cols, backend }: { cols: number; backend: Target },
  context: Context,
): Promise<Timing> {
  const job = { backend, tolerance: BENCHMARK_TOLERANCE, signal: context.signal };
  for (let [rows, previous] = [4096, Infinity]; ; rows *= 4) {
    await context.pause(`Timing ${cols} columns`);
    const problem = pairedRows(rows, cols);
    let [best, verdict]: [number, Verdict] = [Infinity, {}];
    const fit = async () => {
      const [model, ms] = await timed(() => fitLinear(problem.x, problem.y, job));
      best = Math.min(best, ms);
      return measure(model, problem);
    };
    for (let repeat = 0; repeat < 3; repeat++) {
      verdict = await judge(fit, backend, BENCHMARK_TOLERANCE);
      if (verdict.fault) return verdict;
    }
    // Until the time grows with the rows, it measures only the wait for the device.
    const settled = best > LONGEST_MS || best > Math.max(LONG_ENOUGH_MS, 2 * previous);
    previous = best;
    if (!settled && 4 * rows * cols <= MOST_VALUES) continue;
    return { ...verdict, speed: { rows, ms: best, gflops: (rows * cols * (cols + 1)) / best / 1e6 } };
  }
}
