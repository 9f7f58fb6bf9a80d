// Workers must never change a result. The other suites hold one thread's results to the oracle.
import { expect } from 'chai';
import {
  bspline,
  custom,
  type FitLinearOptions,
  fitGlm,
  fitLinear,
  fitPca,
  gaussian,
  polynomial,
  randomFourier,
} from 'gramian';
import { pool } from '../../src/backend/cpu/threads/pool.ts';
import { randomSource } from '../../src/base/numbers.ts';
import { linspace, range } from '../support/arrays.ts';
import { expectClose, expectError, failureOf } from '../support/expect.ts';
import { startWorkers, type Watch, WORKERS, withWorkers } from '../support/workers.ts';
import type { Case } from './case.ts';

const ROWS = 100_003;
const COLS = 20;

/** Each column is mixed with the first by `likeness`. */
function table(rows = ROWS, cols = COLS, likeness = 0) {
  const random = randomSource(rows);
  const data = new Float64Array(rows * cols);
  for (let at = 0; at < data.length; at++)
    data[at] = (1 - likeness) * random() + likeness * (data[at - (at % cols)] || 1e6 * random());
  const y = new Float64Array(rows).map((_, k) => data[k * cols] - 2 * data[k * cols + cols - 1] + random());
  return { x: { data, rows, cols }, y };
}

type Table = ReturnType<typeof table>;

function fitTable({ x, y }: Table, options: FitLinearOptions = {}) {
  return fitLinear(x, y, { backend: 'cpu', ...options });
}

/** The call's result with workers, which must have taken part, and on one thread. */
async function bothWays<Result>(
  watch: Watch,
  call: (options: { backend: 'cpu'; threads?: number }) => Promise<Result>,
) {
  const before = watch.chunks;
  const alone = await call({ backend: 'cpu', threads: 1 });
  expect(watch.chunks, 'chunks sent with threads: 1').to.equal(before);
  await startWorkers();
  const shared = await call({ backend: 'cpu' });
  expect(watch.chunks, 'chunks sent').to.be.above(before);
  return { alone, shared };
}

function withHoles({ x, y }: Table): Table {
  return { x, y: y.map((value, k) => (k % 97 === 3 || (k > 8000 && k < 17_000) ? Number.NaN : value)) };
}

const fits: Record<string, () => [precision: string, Table, FitLinearOptions?]> = {
  // First, while the workers' memory is new.
  'of a polynomial': () => ['f64', table(600_001, 1), { basis: polynomial({ degree: 14 }) }],
  'in f32': () => ['f32', table(), { tolerance: 1e-4 }],
  'in float64': () => ['f64', table(), { tolerance: 1e-9 }],
  'after preconditioning': () => ['preconditioned', table(ROWS, COLS, 0.1)],
  'in extended precision': () => ['extended', table(30_011), { tolerance: 1e-14 }],
  'with weights and missing rows': () => [
    'f64',
    withHoles(table()),
    { tolerance: 1e-9, missing: 'drop', weights: range(ROWS, (k) => k % 5) },
  ],
  'of random Fourier features': () => [
    'f64',
    table(20_011, 3),
    { basis: randomFourier({ count: 40, width: 0.5 }), tolerance: 1e-9 },
  ],
  'of splines of each input': () => [
    'f64',
    table(ROWS, 2),
    { basis: bspline({ count: 6, degree: 2 }), tolerance: 1e-9 },
  ],
  'of cubic splines, summed sparsely': () => ['f64', table(ROWS, 4), { basis: bspline({ count: 8 }), tolerance: 1e-4 }],
  'of Gaussians': () => [
    'f64',
    table(ROWS, 2),
    { basis: gaussian({ centers: Array.from(linspace(-2, 2, 12), (at) => [at, 0]), width: 0.3 }) },
  ],
};

const cases: Record<string, (watch: Watch) => Promise<void>> = {
  async 'each rung and basis gives the fit of one thread'(watch) {
    for (const [label, make] of Object.entries(fits)) {
      const [precision, rows, settings] = make();
      const { alone, shared } = await bothWays(watch, (options) => fitTable(rows, { ...settings, ...options }));
      expect(shared.diagnostics.precision, label).to.equal(precision);
      expect(shared.count, label).to.equal(alone.count);
      expect(watch.stopped, `workers that failed ${label}`).to.equal(0);
      expectClose(shared.coefficients, alone.coefficients, 1e-15, label);
      expectClose(shared.diagnostics.errorEstimate, alone.diagnostics.errorEstimate, 1e-9, label);
    }
  },

  async 'sums by level give the fit of one thread, with weights or a link, and a bad value is named'(watch) {
    const { x, y } = table(ROWS, 3);
    const [first, second] = [0, 1].map((j) => y.map((_, k) => Math.floor([40, 7][j] * Math.abs(x.data[3 * k + j]))));
    const columns = { first, size: y.map((_, k) => x.data[3 * k + 2]), second, y: y.map(Math.abs) };
    const settings = { target: 'y', categories: ['first', 'second'], weights: range(ROWS, (k) => (k % 5) / 3) };
    for (const tolerance of [1e-6, 1e-14]) {
      const { alone, shared } = await bothWays(watch, (options) =>
        fitLinear(columns, { ...settings, ...options, tolerance }),
      );
      expectClose(shared.coefficients, alone.coefficients, 1e-15);
    }
    const { alone, shared } = await bothWays(watch, (options) =>
      fitGlm(columns, { ...settings, ...options, family: 'poisson' }),
    );
    expectClose(shared.coefficients, alone.coefficients, 1e-15);
    expect(watch.stopped, 'workers that failed').to.equal(0);
    columns.size[70_001] = Number.NaN;
    await expectError(
      () => fitLinear(columns, { ...settings, backend: 'cpu' }),
      'NON_FINITE',
      'Row 70001 of column "size"',
    );
  },

  async 'each type of input and PCA solver gives the components of one thread'(watch) {
    const [rows, cols] = [20_011, 96];
    const values = table(rows, cols).x.data.map((value, at) => 128 + Math.round((70 * value) / (1 + (at % cols))));
    const inputs: Parameters<typeof fitPca>[0][] = [
      ...[Uint8Array, Float32Array].map((Type) => ({ data: new Type(values), rows, cols })),
      range(rows, (k) => Array.from(values.subarray(k * cols, (k + 1) * cols))),
      // One that float32 cannot hold keeps all of them from crossing as float32.
      ...[undefined, 9000].map((odd) =>
        range(rows, (k) => values.slice(k * cols, (k + 1) * cols)).map((row, k) =>
          k === odd ? row.map((value) => value + 1e-9) : Float32Array.from(row),
        ),
      ),
    ];
    // Browsers have shared memory only on isolated pages.
    if (typeof SharedArrayBuffer === 'function') {
      const data = new Float64Array(new SharedArrayBuffer(values.byteLength + 8), 8);
      data.set(values);
      inputs.push({ data, rows, cols });
    }
    for (const x of inputs) {
      for (const solver of ['covariance', 'subspace'] as const) {
        const { alone, shared } = await bothWays(watch, (options) => fitPca(x, { components: 3, solver, ...options }));
        expect(shared.components).to.deep.equal(alone.components);
        expect(shared.explainedVarianceRatio).to.deep.equal(alone.explainedVarianceRatio);
      }
    }
  },

  async 'scores and predictions are those of one thread, and a bad value among them is named'(watch) {
    const { x } = table(20_011, 96);
    const pca = await fitPca(x, { backend: 'cpu', components: 41 });
    const curve = table(20_011, 3);
    const model = await fitTable(curve, { basis: randomFourier({ count: 60, width: 0.5 }) });
    const calls = [
      (options: object) => pca.transform(x, options),
      (options: object) => pca.transform(x, { ...options, tolerance: 1e-9 }),
      (options: object) => pca.transform(x, { ...options, tolerance: 1e-14 }),
      async (options: object) => ({ data: await model.predict(curve.x, options) }),
    ];
    for (const call of calls) {
      const { alone, shared } = await bothWays<{ data: Float64Array }>(watch, call);
      expectClose(shared.data, alone.data, 0);
    }
    for (const row of [5, 9000]) x.data[row * 96 + 7] = Number.NaN;
    await expectError(() => pca.transform(x, { backend: 'cpu' }), 'NON_FINITE', 'x[5][7]');
  },

  async 'a column that varies in one row only is not taken for a constant, whichever thread has the row'(watch) {
    const rows = table();
    for (let k = 0; k < ROWS; k++) rows.x.data[k * COLS + 4] = k === 1 ? 1e-140 : 0;
    await startWorkers();
    await expectError(() => fitTable(rows, { tolerance: 1e-9 }), 'OUT_OF_RANGE', 'Column 4');
    expect(watch.chunks).to.be.above(0);
  },

  async 'the first bad value is the one named'(watch) {
    const rows = table();
    for (let k = 1001; k < ROWS; k += 1000) rows.x.data[k * COLS + 7] = Number.NaN;
    await startWorkers();
    await expectError(() => fitTable(rows), 'NON_FINITE', 'x[1001][7]');
    rows.x.data.fill(1, 2000 * COLS);
    await startWorkers();
    await expectError(() => fitTable(rows), 'NON_FINITE', 'x[1001][7]');
    expect(watch.chunks).to.be.above(0);
  },

  async 'a basis of functions stays on the calling thread'(watch) {
    const rows = table(ROWS, 2);
    await startWorkers();
    const model = await fitTable(rows, {
      basis: custom({ name: 'ramps', outputs: 8, evaluate: ([a, b]) => range(8, (j) => Math.abs(a - (j * b) / 4)) }),
    });
    expect([model.count, watch.chunks]).to.deep.equal([ROWS, 0]);
  },

  async 'small jobs start none'(watch) {
    const rows = table(5000);
    for (let round = 0; round < 200; round++) await fitTable(rows);
    expect(watch.started).to.equal(0);
  },

  async 'concurrent fits keep apart, and share the same few workers'(watch) {
    const tables = range(6, (index) => table(ROWS + index));
    const { alone, shared } = await bothWays(watch, (options) =>
      Promise.all(tables.map((rows) => fitTable(rows, options))),
    );
    expect(shared.map((model) => model.coefficients)).to.deep.equal(alone.map((model) => model.coefficients));
    expect(watch).to.include({ started: WORKERS, stopped: 0 });
    expect([...pool.helpers].map(({ idle }) => idle)).to.deep.equal(range(WORKERS, () => true));
  },

  async 'a worker that dies in mid-pass changes nothing'(watch) {
    const rows = table();
    watch.onChunk = (worker) => watch.chunks === 3 && worker.terminate();
    const { alone, shared } = await bothWays(watch, (options) => fitTable(rows, options));
    expect(watch.stopped).to.be.above(0);
    expect(shared.count).to.equal(ROWS);
    expect(shared.coefficients).to.deep.equal(alone.coefficients);
  },

  async 'an abort stops the workers, and the next fit is right'(watch) {
    const rows = table();
    const controller = new AbortController();
    watch.onChunk = () => controller.abort('enough');
    await startWorkers();
    expect(await failureOf(() => fitTable(rows, { signal: controller.signal }))).to.equal('enough');
    expect(watch.stopped).to.equal(WORKERS);
    const { alone, shared } = await bothWays(watch, (options) => fitTable(rows, options));
    expect(shared.coefficients).to.deep.equal(alone.coefficients);
  },
};

const refusals: Record<string, Parameters<typeof withWorkers>[1]> = {
  'at once': () => () => {
    throw new Error('Workers are forbidden.');
  },
  // The browser reports a Content-Security-Policy's refusal as an error event.
  later: (real) => (hear) => {
    setTimeout(hear, 0, { kind: 'failed' });
    return real.spawn(() => {});
  },
};

export const threadCases: Case[] = [
  ...Object.entries(cases).map<Case>(([name, run]) => ({ name, backends: ['cpu'], run: () => withWorkers(run) })),
  ...Object.entries(refusals).map<Case>(([when, refuse]) => ({
    name: `where workers are refused ${when}, fits run on one thread and stop asking`,
    backends: ['cpu'],
    run: () =>
      withWorkers(async (watch) => {
        const rows = table();
        const expected = await fitTable(rows, { threads: 1 });
        // Earns one worker.
        await pool.allowance(40, 1);
        for (let round = 0; round < 40; round++)
          expect((await fitTable(rows)).coefficients).to.deep.equal(expected.coefficients);
        expect(watch).to.include({ started: 1, chunks: 0 });
      }, refuse),
  })),
];
