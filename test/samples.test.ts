import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Context } from './contract/case.ts';
import { openHarness } from './contract/harness.ts';
import { range } from './support/arrays.ts';
import { expectClose } from './support/expect.ts';
import { runtimeGpu } from './support/gpu.ts';
import { blocksIn, readBlocks, sampleOf } from './support/manual.ts';
import { importSample, isScript, type Outcome, trySamples } from './support/samples.ts';

const blocks = readBlocks();
const samples = blocks.filter(isScript);
const broken = blocksIn(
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

describe('blocks in other languages', () => {
  const commands = blocks.filter(
    ({ page, language }) => language === 'sh' && ['README.md', 'docs/performance.md'].includes(page),
  );

  test.each(commands)('$place names only scripts of package.json', ({ code }) => {
    const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
    for (const line of code.trim().split('\n')) {
      expect(Object.keys(scripts), line).toContain(line.match(/^npm (?:run |(?=start|test))(\S+)/)?.[1]);
    }
  });

  test('each of the rest has a test of its own, or is not code', () => {
    const rest = blocks.filter((block) => !isScript(block) && !commands.includes(block));
    expect(rest.map(({ page, language }) => `${page} ${language || 'text'}`).sort()).toEqual([
      ...range(2, () => 'docs/architecture.md text'), // Diagrams.
      ...range(3, () => 'docs/command-line.md sh'), // test/cli/process.test.ts
      'docs/environments.md html', // e2e/ecosystem/browser.spec.ts
      'docs/inference.md text', // A printed summary.
      'docs/spark.md python', // spark/test_gramian_spark.py
    ]);
  });

  test('indented, quoted, tilde and unlabelled fences are found too', () => {
    const text = '- a\n  ```r\n  1\n  ```\n> ```sql\n> 2\n> ```\n~~~ toml\n3\n~~~\n````\n```\n````\n';
    expect(blocksIn('page.md', text).map(({ language }) => language)).toEqual(['r', 'sql', 'toml', '']);
  });
});

test("the manual's project writes each point's two scores to the buffer", async ({ task, onTestFinished }) => {
  const run = async ({ options }: Context) => {
    const device = options.device as GPUDevice;
    const [MAP_READ, COPY_SRC, COPY_DST] = [1, 4, 8];
    // The scores are centred and uncorrelated, and lie along (0.6, 0.8, 0, …) and (…, 0, 1).
    const scores = range(4000, (i) => [(i >> 1) / 100 - 9.995, (-1) ** i]);
    const values = Float32Array.from(
      scores.flatMap(([s, t]) => [1 + 0.6 * s, 2 + 0.8 * s, ...range(13, (j) => j), 3 + t]),
    );
    const points = device.createBuffer({ size: values.byteLength, usage: COPY_SRC | COPY_DST });
    const vertices = device.createBuffer({ size: scores.length * 2 * 4, usage: MAP_READ | COPY_DST });
    device.queue.writeBuffer(points, 0, values);

    const { project } = await importSample('project', sampleOf('docs/large-data.md', 'ts', 'function project'));
    await project(device, points, scores.length, vertices);
    await vertices.mapAsync(MAP_READ);
    expectClose(new Float32Array(vertices.getMappedRange()), scores.flat(), 1e-4);
  };
  const harness = await openHarness(await runtimeGpu());
  onTestFinished(harness.close);
  await harness.run({ name: task.name, run }, 'webgpu');
});
