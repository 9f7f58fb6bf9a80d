// One loop serves every source of rows, so the same rows must fare alike from each.
import { type FitLinearOptions, fitGroups, fitLinear, type LinearModel, upload } from 'gramian';
import { openTable } from 'gramian/io';
import { expect, test } from 'vitest';
import { range } from './support/arrays.ts';
import { expectError } from './support/expect.ts';
import { runtimeGpu } from './support/gpu.ts';
import { expectLinearContract } from './support/linear.ts';
import { randomProblem } from './support/problems.ts';

type Columns = Record<string, Float64Array>;
type Fit = (options: FitLinearOptions) => Promise<LinearModel>;

/** The rows are this many copies of a few, which outlasts two chunks, and which the oracle can take as weights. */
const [DISTINCT, COPIES] = [401, 360];
const ROWS = DISTINCT * COPIES;

function tableOf({ x, y }: { x: number[][]; y: number[] }): Columns {
  const column = (at: (row: number) => number) => new Float64Array(ROWS).map((_, row) => at(row % DISTINCT));
  return {
    ...Object.fromEntries(x[0].map((_, j) => [`x${j}`, column((row) => x[row][j])])),
    y: column((row) => y[row]),
  };
}

function* batchesOf(table: Columns) {
  for (let start = 0; start < ROWS; start += 50_000)
    yield Object.fromEntries(
      Object.entries(table).map(([name, values]) => [name, values.subarray(start, start + 50_000)]),
    );
}

function fileOf(table: Columns): File {
  const columns = Object.values(table);
  const lines = range(ROWS, (row) => columns.map((values) => (Number.isNaN(values[row]) ? '' : values[row])).join());
  return new File([[Object.keys(table).join(), ...lines].join('\n')], 'rows.csv');
}

function sourcesOf(table: Columns): Record<string, Fit> {
  const [keyed, target] = [{ ...table, key: new Float64Array(ROWS) }, 'y'];
  return {
    memory: (options) => fitLinear(table, { ...options, target }),
    stream: (options) => fitLinear(() => batchesOf(table), { ...options, target }),
    file: (options) => fitLinear(openTable(fileOf(table)), { ...options, target }),
    async resident(options) {
      const device = await (await (await runtimeGpu())?.requestAdapter())?.requestDevice();
      const resident = await upload(table, { device });
      expect(resident.location).toBe('gpu');
      return fitLinear(resident, { ...options, target }).finally(() => device?.destroy());
    },
    group: async (options) => (await fitGroups(keyed, { ...options, target, groupBy: 'key' })).get(0),
    'group of a stream': async (options) =>
      (await fitGroups(() => batchesOf(keyed), { ...options, target, groupBy: 'key' })).get(0),
  };
}

test.each([
  ['an easy fit', 'f32', 1, randomProblem(DISTINCT, 15, 1, 0.5), 1e-4],
  ['a narrow fit', 'f64', 1, randomProblem(DISTINCT, 5), 1e-6],
  ['an ill-conditioned fit', 'preconditioned', undefined, randomProblem(DISTINCT, 4, 1e6), 1e-6],
  ['a fit to fourteen digits', 'extended', undefined, randomProblem(DISTINCT, 2, 1e3), 1e-14],
])('%s meets the contract in %s from every source', async (_, precision, passes, problem, tolerance) => {
  const weighted = { ...problem, weights: range(DISTINCT, () => COPIES) };
  for (const [source, fitWith] of Object.entries(sourcesOf(tableOf(problem)))) {
    const model = await fitWith({ backend: 'cpu', tolerance });
    expect(model.diagnostics, source).toMatchObject({ precision, ...(passes && { passes }) });
    await expectLinearContract({ options: { backend: 'cpu' } }, weighted, model, tolerance);
  }
});

test.each([
  ['a gap', 'NON_FINITE', `Row ${ROWS - 2} of column "x1"`, (x: Float64Array) => x.fill(Number.NaN, -2, -1)],
  ['a huge value', 'OUT_OF_RANGE', '"x1" varies by too much', (x: Float64Array) => x.fill(1e200, -1)],
  ['a tiny column', 'OUT_OF_RANGE', '"x1" varies by too little', (x: Float64Array) => x.map((value) => 1e-200 * value)],
])('%s gives the same error from every source', async (_, code, words, spoil) => {
  const table = tableOf(randomProblem(DISTINCT, 2));
  for (const fitWith of Object.values(sourcesOf({ ...table, x1: spoil(table.x1) })))
    await expectError(() => fitWith({ backend: 'cpu' }), code, words);
});
