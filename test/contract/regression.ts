import { expect } from 'chai';
import { fitLinear, summarize } from 'gramian';
import { columnOf, dot, range, toMatrix, toRows } from '../support/arrays.ts';
import { expectClose, expectDigits, expectNoFallback } from '../support/expect.ts';
import { checkedFit, expectLinearContract, termsOf } from '../support/linear.ts';
import { randomProblem, randomWeights } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

const shapes = [
  [3, 1],
  [17, 3],
  [255, 7],
  [257, 8],
  [1031, 15],
  [700, 33],
  [300, 66],
];

const settings = {
  'without an intercept': { intercept: false },
  'with weights': { weights: randomWeights(501) },
  'with weights and no intercept': { weights: randomWeights(501), intercept: false },
  'with weights that sum to almost nothing': { weights: randomWeights(501).map((weight) => weight * 1e-60) },
  'with ridge, which spares the intercept': { alpha: 40 },
  'with ridge and weights': { alpha: 40, weights: randomWeights(501) },
  'with ridge and no intercept': { alpha: 40, intercept: false },
};

const arrayTypes = [
  Float32Array,
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
];

export const regressionCases: Case[] = [
  ...shapes.map<Case>(([rows, cols]) => ({
    name: `a well-conditioned ${rows} × ${cols} fit needs no fallback`,
    async run(context) {
      const { diagnostics, count } = await checkedFit(context, randomProblem(rows, cols, 2, 0.5));
      expectNoFallback(context, diagnostics);
      expect(diagnostics).to.deep.include({ rank: cols, dependentColumns: [], covers: 'coefficients', droppedRows: 0 });
      expect(count).to.equal(rows);
    },
  })),
  ...Object.entries(settings).map<Case>(([label, setting]) => ({
    name: `a fit ${label} needs no fallback`,
    async run(context) {
      const model = await checkedFit(context, { ...randomProblem(501, 5, 2, 0.5), ...setting });
      expectNoFallback(context, model.diagnostics);
    },
  })),
  {
    name: 'R² is centred with an intercept and uncentred without',
    async run({ options }) {
      const [x, y] = [range(5, (k) => k + 1), [1, 3, 2, 5, 4]];
      // r² = 8² / (10 · 10) about the means, and 53² / (55 · 55) about zero.
      expectDigits((await fitLinear(x, y, options)).r2, 0.64, 6);
      expectDigits((await fitLinear(x, y, { ...options, intercept: false })).r2, (53 / 55) ** 2, 6);
    },
  },
  {
    name: 'summarize gives the textbook statistics of a line',
    async run({ options }) {
      const summary = summarize(await fitLinear([1, 2, 3, 4, 5], [1, 3, 2, 5, 4], options));
      // The residual sum is 3.6 on 3 degrees of freedom, and x has a centred sum of squares of 10.
      const errors = [Math.sqrt(1.2 * (1 / 5 + 9 / 10)), Math.sqrt(1.2 / 10)];
      const found = summary.terms.flatMap(({ standardError, t }) => [standardError, t]);
      expectDigits(found, [errors[0], 0.6 / errors[0], errors[1], 0.8 / errors[1]], 6);
      const { residualSd, adjustedR2, f, fP } = summary;
      expectDigits([residualSd, adjustedR2, f, fP], [Math.sqrt(1.2), 0.52, 6.4 / 1.2, 0.1040880387], 6);
    },
  },
  {
    name: 'each of several targets meets the contract, whatever its scale',
    async run(context) {
      const random = new Random(1);
      const x = random.normalRows(403, 6);
      const targets = [1, 1e-9, 1e9].map((scale) => random.linearTarget(x, 0.5).map((value) => value * scale));
      const y = toMatrix(x.map((_, i) => columnOf(targets, i)));
      const weights = randomWeights(403);
      const model = await fitLinear(x, y, { ...context.options, weights });
      expectNoFallback(context, model.diagnostics);
      for (const [t, target] of targets.entries()) {
        const single = {
          diagnostics: model.diagnostics,
          intercept: model.intercept[t],
          coefficients: Float64Array.from(toRows(model.coefficients)[t]),
          residualSumOfSquares: (model.residualSumOfSquares as Float64Array)[t],
          predict: async (...call: Parameters<typeof model.predict>) =>
            Float64Array.from(columnOf(toRows(await model.predict(...call)), t)),
        };
        await expectLinearContract(context, { x, y: target, weights }, single);
      }
    },
  },
  {
    name: 'predict handles new rows on the backend asked for',
    async run(context) {
      const model = await checkedFit(context, randomProblem(200, 9));
      const rows = new Random(2).normalRows(1027, 9);
      const reports: { backend: string; fallback?: string }[] = [];
      const predicted = await model.predict(rows, { ...context.options, onDiagnostics: (each) => reports.push(each) });
      const expected = rows.map((row) => model.intercept + dot(row, model.coefficients));
      expectClose(predicted, expected);
      expect(reports).to.have.lengthOf(1);
      expectNoFallback(context, reports[0]);
    },
  },
  {
    name: 'every typed array, and a view into a larger one, gives the same fit',
    async run(context) {
      const random = new Random(3);
      const x = range(101, () => range(3, () => random.integer(128)));
      const problem = { x, y: random.linearTarget(x, 20) };
      const padded = [99, ...x.flat(), 99];
      const arrays = [
        ...arrayTypes.map((Type) => new Type(padded)),
        ...[BigInt64Array, BigUint64Array].map((Type) => new Type(padded.map(BigInt))),
      ];
      for (const array of arrays) {
        const model = await fitLinear({ data: array.subarray(1, -1), rows: 101, cols: 3 }, problem.y, context.options);
        await expectLinearContract(context, problem, model);
      }
    },
  },
  {
    name: 'booleans count as 0 and 1',
    async run({ options }) {
      expectClose(termsOf(await fitLinear([[false], [true], [false], [true]], [1, 4, 3, 6], options)), [2, 3]);
    },
  },
];
