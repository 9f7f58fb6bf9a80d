import { expect } from 'chai';
import { fitLinear, fitRolling, type RollingFit } from 'gramian';
import type { Case } from '../contract/case.ts';
import { ExactLeastSquares, type LinearProblem } from '../oracle/least-squares.ts';
import { coefficientError, interceptError } from '../oracle/linear-errors.ts';
import { div, toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectWithin } from '../support/expect.ts';
import { randomProblem, randomWeights } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import fixtures from './fixtures.json' with { type: 'json' };

/** The intercept and then the coefficients of the window that ends at this row. */
export function termsAt({ intercepts, coefficients: { data, cols } }: RollingFit, row: number): number[] {
  return [intercepts[row], ...data.subarray(row * cols, (row + 1) * cols)];
}

interface Checks {
  tolerance?: number;
  /** The windows to check, by their last rows. The default is every full one. */
  lasts?: number[];
  /** The columns that depend on the others in the window that ends at this row. */
  dependent?: (last: number) => number[];
}

/** Holds windows to the exact oracle, and to the fit's own estimate. */
async function checkedWindows(problem: LinearProblem, window: number, checks: Checks = {}): Promise<RollingFit> {
  const { x, y, basis: _, ...settings } = problem;
  const { tolerance = 1e-6, lasts = range(x.length - window + 1, (i) => i + window - 1), dependent } = checks;
  const fit = await fitRolling(x, y, { ...settings, window, tolerance });
  const { errorEstimate, fittedValuesOnly } = fit.diagnostics;
  expect(errorEstimate).to.be.at.most(tolerance);
  expect(fittedValuesOnly).to.deep.equal([]);
  for (const last of lasts) {
    const own = <Row>(values: Row[]) => values.slice(Math.max(last + 1 - window, 0), last + 1);
    const weights = problem.weights && own(problem.weights);
    const oracle = new ExactLeastSquares({ ...problem, x: own(x), y: own(y), weights });
    const dropped = dependent?.(last) ?? [];
    const exact = oracle.minimumNorm(dropped);
    const [intercept, ...coefficients] = termsAt(fit, last);
    const r2 = 1 - toNumber(div(exact.residualSumOfSquares, oracle.moments.products[oracle.size][oracle.size]));
    const errors = [coefficientError(oracle, exact, coefficients), interceptError(oracle, exact, intercept)];
    expectWithin([...errors, fit.r2[last] - r2], [0, 0, 0], errorEstimate, `the errors at row ${last}`);
    expect(fit.ranks[last], `the rank at row ${last}`).to.equal(oracle.size - dropped.length);
  }
  return fit;
}

const cases: Case[] = [
  {
    name: "windows agree with statsmodels' RollingOLS and RollingWLS",
    async run() {
      const { x, y, weights, gaps } = fixtures;
      const gapped = y.map((value, row) => (gaps.includes(row) ? Number.NaN : value));
      const fits = {
        plain: await fitRolling(x, y, { window: 8 }),
        throughOrigin: await fitRolling(x, y, { window: 8, intercept: false }),
        weighted: await fitRolling(x, y, { window: 8, weights }),
        gapped: await fitRolling(x, gapped, { window: 8, missing: 'drop', minRows: 5 }),
        expanding: await fitRolling(x, y, { window: Number.POSITIVE_INFINITY }),
      };
      for (const [name, fit] of Object.entries(fits)) {
        for (const [row, expected] of fixtures[name as keyof typeof fits].entries()) {
          const found = [...termsAt(fit, row), fit.r2[row]];
          if (expected) expectClose(found.slice(-expected.length), expected, 1e-8, `${name}, row ${row}`);
          else expect(found.every(Number.isNaN), `${name}, row ${row}`).to.equal(true);
        }
      }
      expect(fits.gapped.diagnostics.droppedRows).to.equal(gaps.length);
      expect([...fits.gapped.counts.subarray(10, 16)]).to.deep.equal([7, 6, 6, 5, 5, 4]);
    },
  },
  {
    name: 'a spike of 1e15 leaves no trace once it has left its window, wherever it lies in a block',
    async run() {
      const [window, { x, y }] = [7, randomProblem(32, 2)];
      const calm = await fitRolling(x, y, { window });
      for (let spike = 8; spike < 8 + window; spike++) {
        const inX = x.map((row, i) => (i === spike ? [1e15, row[1]] : row));
        const inY = y.map((value, i) => (i === spike ? -1e15 : value));
        for (const problem of [
          { x: inX, y },
          { x, y: inY },
        ]) {
          const fit = await checkedWindows(problem, window);
          for (let last = spike + window; last < x.length; last++)
            expectClose(termsAt(fit, last), termsAt(calm, last), 1e-12);
        }
      }
    },
  },
  {
    name: 'a spike that does not count, or hardly does, spoils no window',
    async run() {
      const { x, y } = randomProblem(40, 2);
      for (const weight of [0, 1e-60]) {
        const isSpike = (row: number) => row % 5 === 4;
        const spiked = x.map((row, i) => (isSpike(i) ? [1e15, -1e15] : row));
        await checkedWindows({ x: spiked, y, weights: range(40, (row) => (isSpike(row) ? weight : 1)) }, 10);
      }
    },
  },
  {
    name: 'timestamps, steps, extreme units, weights, ridges and no intercept meet the contract',
    async run() {
      const plain = randomProblem(30, 3);
      const moved = (move: (value: number, row: number, column: number) => number) => ({
        ...plain,
        x: plain.x.map((row, i) => row.map((value, j) => move(value, i, j))),
      });
      const weights = randomWeights(30).map((weight, row) => (row % 6 ? 1e40 * weight : 0));
      for (const problem of [
        moved((value, row, j) => (j ? value : 1.7e12 + 1000 * row)),
        moved((value, row, j) => value + (j === 0 && row > 14 ? 1e9 : 0)),
        moved((value, _, j) => value * [1e-120, 1, 1e110][j]),
        { ...moved((value) => value + 1e5), intercept: false },
        { ...plain, weights, alpha: 3e40 },
        { ...plain, weights: range(30, (row) => 1e-3 ** row) },
      ])
        await checkedWindows(problem, 9);
    },
  },
  {
    name: 'ill-conditioned windows, and small tolerances, are solved from wide sums',
    async run() {
      for (const [condition, tolerance] of [
        [1e4, 1e-2],
        [1e7, 1e-6],
        [10, 1e-14],
      ]) {
        const { diagnostics } = await checkedWindows(randomProblem(30, 3, condition), 12, { tolerance });
        expect(diagnostics.precision).to.equal(tolerance < 1e-2 ? 'extended' : 'f64');
      }
      const { x, y } = randomProblem(13, 3, 1e11);
      expect((await fitRolling(x, y, { window: 12 })).diagnostics.fittedValuesOnly).to.deep.equal([11, 12]);
    },
  },
  {
    name: 'a window with constant or dependent columns gets the shortest coefficients',
    async run() {
      const { x, y } = randomProblem(40, 3);
      const spoiled = x.map(([a, b, c], row) => [a, row < 15 ? 0.1 : b, row >= 25 ? 2 * a : c]);
      await checkedWindows({ x: spoiled, y }, 8, { dependent: (last) => (last < 15 ? [1] : last >= 32 ? [2] : []) });
      const flat = await fitRolling([1, 2, 4, 8], [0.3, 0.3, 0.3, 0.3], { window: 3 });
      expect([...termsAt(flat, 3), flat.r2[3]]).to.deep.equal([0.3, 0, 1]);
      const few = await fitRolling(
        [
          [1, 2],
          [2, 4],
        ],
        [0, 5],
        { window: 2, minRows: 1 },
      );
      expectClose(termsAt(few, 1), [-5, 1, 2], 1e-12);
    },
  },
  {
    name: 'a relation among the columns serves the windows in which it holds, and no others',
    async run() {
      const { x, y } = randomProblem(50, 2);
      const whole = x.map((row) => row.map((value) => Math.round(1000 * value)));
      for (const [intercept, miss] of [
        [true, 1],
        [true, 1e-3],
        [false, 1],
      ] as const) {
        const level = intercept ? 1e6 : 0;
        const withTotal = whole.map(([a, b], row) => [a, b, a + 4 * b + level + (row === 25 ? miss : 0)]);
        const dependent = (last: number) => (last >= 25 && last < 35 ? [] : [2]);
        await checkedWindows({ x: withTotal, y, intercept }, 10, { dependent });
      }
    },
  },
  {
    name: "a scaled ridge and positive coefficients are fitLinear's",
    async run() {
      const { x, y } = randomProblem(16, 3);
      for (const options of [{ alpha: 2, scale: true }, { positive: true }]) {
        const fit = await fitRolling(x, y, { ...options, window: 10 });
        for (let last = 9; last < 16; last++) {
          const own = await fitLinear(x.slice(last - 9, last + 1), y.slice(last - 9, last + 1), options);
          expectClose([...termsAt(fit, last), fit.r2[last]], [own.intercept, ...own.coefficients, own.r2]);
          expect(own.coefficients.includes(0)).to.equal('positive' in options);
        }
      }
    },
  },
  {
    name: 'long windows, with checkpoints and long gaps, are the fits of their own rows',
    async run() {
      const [random, rows] = [new Random(2), 30_000];
      const x = range(rows, (row) => [random.normal(), row, random.normal()]);
      // The copy makes the last windows dependent, so that wide sums must catch up.
      for (let row = 20_900; row < rows; row++) x[row][2] = x[row][0];
      const y = x.map(([a], row) =>
        row > 3000 && row < 11_500 ? Number.NaN : a * Math.sin(row / 999) + random.normal(),
      );
      for (const window of [9001, Number.POSITIVE_INFINITY]) {
        const fit = await fitRolling(x, y, { window, missing: 'drop' });
        for (const last of [...range(12, (i) => 9000 + 1871 * i), 12_000, 12_001, 29_900, 29_999]) {
          const start = Math.max(last + 1 - window, 0);
          const own = await fitLinear(x.slice(start, last + 1), y.slice(start, last + 1), { missing: 'drop' });
          expectClose(termsAt(fit, last).slice(1), own.coefficients, 1e-9, `row ${last}`);
          expect([fit.counts[last], fit.ranks[last]]).to.deep.equal([own.count, own.diagnostics.rank]);
        }
      }
    },
  },
];

/** Rolling fits have no shader. */
export const accuracyCases = cases.map((each): Case => ({ ...each, backends: ['cpu'] }));
