// Runs every check and timing in turn, and goes on whatever the GPU does.
import { Failure } from '../work/failure.ts';
import type { Call } from '../work/runner.ts';
import { type Findings, type Line, resultsOf } from './report.ts';
import type { Target, Verdict } from './tasks.ts';

/** One hang may be one kernel's fault. After two, the wait for each of the rest would tell little. */
const MOST_HANGS = 2;
/** Once either backend takes this long, more rows would only keep the visitor waiting. */
const LONG_ENOUGH_MS = 250;

/** A cancellation is no `Failure`, and goes on up. */
function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}

export async function examine(call: Call, show: (findings: Findings) => void): Promise<void> {
  const { checks, workloads } = await call('listProblems', undefined);
  const lineFor = ({ name }: { name: string }): Line => ({ name, results: {} });
  const findings: Findings = {
    facts: { Browser: navigator.userAgent, 'CPU threads': String(navigator.hardwareConcurrency) },
    checks: checks.map(lineFor),
    timings: workloads.map(lineFor),
    hasGpu: true,
    finished: false,
  };
  show(findings);
  try {
    const { hasGpu, facts } = await call('describeGpu', undefined);
    findings.hasGpu = hasGpu;
    Object.assign(findings.facts, facts);
  } catch (error) {
    findings.gpuFault = `Asking for the GPU failed: ${failureOf(error).message}`;
  }

  let hangs = 0;
  async function onBoth({ results }: Line, task: (backend: Target) => Promise<Verdict>): Promise<void> {
    for (const backend of findings.hasGpu && !findings.gpuFault ? (['webgpu', 'cpu'] as const) : (['cpu'] as const)) {
      results[backend] = await task(backend).catch((error) => {
        const { code, message } = failureOf(error);
        if (code === 'HUNG' && backend === 'webgpu' && ++hangs === MOST_HANGS)
          findings.gpuFault = 'The GPU hung twice, so the rest ran on the CPU alone.';
        return { fault: message };
      });
      show(findings);
    }
  }

  for (const [index, line] of findings.checks.entries())
    await onBoth(line, (backend) => call('runCheck', { index, backend }));
  for (const [index, line] of findings.timings.entries()) {
    for (const rows of workloads[index].sizes) {
      await onBoth(line, (backend) => call('timeWorkload', { index, rows, backend }));
      if (resultsOf([line]).some(({ speed }) => !speed || speed.ms > LONG_ENOUGH_MS)) break;
    }
  }
  findings.finished = true;
  show(findings);
}
