// Prints digests of Moments from the exact kernel, so that two drivers can be compared bit for bit.
import { createHash } from 'node:crypto';
import { expect } from 'chai';
import { accumulate, type Moments } from 'gramian';
import { openHarness } from '../contract/harness.ts';
import { expectNoFallback } from '../support/expect.ts';
import { runtimeGpu } from '../support/gpu.ts';
import { randomProblem, randomWeights } from '../support/problems.ts';

function digest({ mean, covariance }: Moments): string {
  const hash = createHash('sha256');
  for (const part of [mean.hi, mean.lo, covariance.hi, covariance.lo]) hash.update(part);
  return hash.digest('hex');
}

const harness = await openHarness(await runtimeGpu());
const digests: Record<string, string> = {};
await harness.run(
  {
    name: 'exact Moments',
    async run(context) {
      const { options } = context;
      const rows = 70_001;
      const { x, y } = randomProblem(rows, 19, 30);
      const bytes = { data: Uint8Array.from(x.flat(), (value) => 1000 * value), rows, cols: 19 };
      const results = {
        plain: await accumulate(x, y, options),
        weighted: await accumulate(x, y, { ...options, weights: randomWeights(rows) }),
        wide: await accumulate(x, y, { ...options, tolerance: 1e-11 }),
        bytes: await accumulate(bytes, options),
      };
      for (const [name, moments] of Object.entries(results)) {
        expectNoFallback(context, moments.diagnostics);
        digests[name] = digest(moments);
      }
      expect(Object.values(results).map(({ precision }) => precision)).to.deep.equal(['i32', 'i32', 'i64', 'i8']);
    },
  },
  'webgpu',
);
console.log(JSON.stringify({ adapter: harness.adapter.device, digests }));
process.exit();
