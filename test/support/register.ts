import { afterAll, beforeAll, describe, test } from 'vitest';
import { BACKENDS, type Case, casesFor } from '../contract/case.ts';
import { type Harness, openHarness } from '../contract/harness.ts';

/** Makes each case a Vitest test on each of these backends that it is for. */
export function registerCases(gpu: GPU | undefined, cases: Case[], backends = BACKENDS): void {
  let harness: Harness;
  beforeAll(async () => {
    harness = await openHarness(gpu);
  });
  afterAll(() => harness?.close());

  describe.each(backends)('%s', (backend) => {
    for (const testCase of casesFor(backend, cases)) test(testCase.name, () => harness.run(testCase, backend));
  });
}
