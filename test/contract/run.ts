import { BACKENDS, type BackendName, type Case, casesFor } from './case.ts';
import { openHarness } from './harness.ts';
import { contractCases } from './index.ts';

export interface RunOptions {
  /** The contract suite, unless given. */
  cases?: Case[];
  backends?: BackendName[];
  log?: (line: string) => void;
}

/** Runs cases without a test framework, printing a line for each. Rejects if `gpu` has no adapter. */
export async function runContract(
  gpu: GPU | undefined,
  { cases = contractCases, backends = BACKENDS, log = console.log }: RunOptions = {},
): Promise<{ passed: number; failed: number }> {
  const harness = await openHarness(gpu);
  const { vendor, device, description } = harness.adapter;
  log(`Adapter: ${[vendor, device, description].filter(Boolean).join(', ')}`);

  const totals = { passed: 0, failed: 0 };
  for (const backend of backends) {
    for (const testCase of casesFor(backend, cases)) {
      const start = performance.now();
      try {
        await harness.run(testCase, backend);
        totals.passed++;
        log(`ok    [${backend}] ${testCase.name} (${Math.round(performance.now() - start)} ms)`);
      } catch (error) {
        totals.failed++;
        log(`FAIL  [${backend}] ${testCase.name}\n${error instanceof Error ? error.stack : error}`);
      }
    }
  }
  harness.close();
  log(`${totals.passed} passed, ${totals.failed} failed`);
  return totals;
}
