import { beforeAll, describe, expect, test } from 'vitest';
import { type Outcome, readSamples, samplesIn, trySamples } from './support/samples.ts';

const samples = readSamples();
const broken = samplesIn(
  'broken.md',
  "```ts\nimport { fitLinear } from 'gramian';\nawait fitLinear([1, 2], [1, 2], { lambda: 1 });\n```",
);

describe('code samples', () => {
  let outcomes: Map<string, Outcome>;
  beforeAll(async () => {
    outcomes = await trySamples([...samples, ...broken]);
  }, 180_000);

  test.each(samples.map(({ place }) => place))('%s type-checks and runs', (place) => {
    expect(outcomes.get(place)).toEqual({ typeErrors: [], failure: null });
  });

  test('a sample with a wrong option fails both checks', () => {
    expect(outcomes.get('broken.md:1')).toEqual({
      typeErrors: [expect.stringContaining('lambda')],
      failure: expect.stringContaining('no option "lambda"'),
    });
  });
});
