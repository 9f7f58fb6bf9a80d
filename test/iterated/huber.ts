import { expect } from 'chai';
import { fitHuber, fitLinear, load, polynomial, predictIntervals, residuals, save, score, summarize } from 'gramian';
import type { Case } from '../contract/case.ts';
import { columnOf, range } from '../support/arrays.ts';
import {
  expectClose,
  expectDigits,
  expectError,
  expectNoFallback,
  expectWithin,
  failureOf,
} from '../support/expect.ts';
import { Random } from '../support/random.ts';
import { expectHuberOptimum, plainProblem, standardised, termsOf } from './problems.ts';

export const huberCases: Case[] = [
  {
    name: 'it is a linear model that predicts, scores and saves, with no classical errors',
    async run(context) {
      const problem = plainProblem(new Random(1), 'huber');
      const { x, y } = problem;
      const model = await fitHuber(x, y, context.options);
      expectNoFallback(context, model.diagnostics);
      const exact = expectHuberOptimum(problem, model);
      const errors = y.map((value, i) => value - exact.predictors[i][0]);
      expectClose(await model.predict(x, { backend: 'cpu' }), exact.predictors.flat());
      expectClose(await residuals(model, x, y), errors);
      expectDigits(model.residualSumOfSquares, Math.hypot(...errors) ** 2, 6);
      expectWithin(model.r2, (await score(model, x, y)).r2, 1e-6);
      expect(load(save(model))).to.deep.equal(model);
      expect(summarize(model).notes.join()).to.include('a Huber fit');
      await expectError(() => predictIntervals(model, x), 'UNSUPPORTED', 'a Huber fit');
    },
  },
  {
    name: 'it stops between its passes when it is aborted',
    async run({ options }) {
      const [{ x, y }, controller] = [plainProblem(new Random(7), 'huber'), new AbortController()];
      let reports = 0;
      const onProgress = () => ++reports === 2 && controller.abort('enough');
      const call = () => fitHuber(x, y, { ...options, signal: controller.signal, onProgress });
      expect([await failureOf(call), reports]).to.deep.equal(['enough', 2]);
    },
  },
  {
    name: 'with scale, its ridge is that of columns with a deviation of 1',
    backends: ['cpu'],
    async run() {
      const { x, y } = plainProblem(new Random(2), 'huber');
      const given = x.map(([first, second]) => [1e6 * first, 1e-3 * second]);
      const [unit, deviations] = standardised(given);
      const model = await fitHuber(given, y, { alpha: 30, scale: true });
      const coefficients = model.coefficients.map((value, j) => value * deviations[j]);
      expectHuberOptimum({ family: 'huber', x: unit, y, alpha: 30 }, { ...model, coefficients } as typeof model);
    },
  },
  {
    name: 'how wild a wild target is makes no difference',
    backends: ['cpu'],
    async run() {
      const problem = plainProblem(new Random(2), 'huber');
      const wild = (size: number) => problem.y.map((value, i) => (i % 20 === 3 ? size : value));
      const expected = await fitHuber(problem.x, wild(1000));
      expectHuberOptimum({ ...problem, y: wild(1000) }, expected);
      for (const size of [999_999_999, 9.97e36]) {
        const model = await fitHuber(problem.x, wild(size));
        expectClose([...termsOf(model)[0], model.huber.scale], [...termsOf(expected)[0], expected.huber.scale]);
        expectClose(await model.predict(problem.x), await expected.predict(problem.x));
      }
    },
  },
  {
    name: 'where most rows fit exactly, so does the model, with a scale of nothing',
    backends: ['cpu'],
    async run() {
      const x = range(30, (i) => i / 7);
      for (const [b, w] of [
        [2, -3],
        [5, 0],
        [0, 0],
      ]) {
        for (const miss of [0, 40]) {
          const model = await fitHuber(
            x,
            x.map((t, i) => b + w * t + (i % 9 === 4 ? miss : 0)),
          );
          expectWithin([...termsOf(model)[0], model.huber.scale], [b, w, 0], 1e-9);
        }
      }
    },
  },
  {
    name: "where most targets are 0, each level's fit is its median, however rare the level",
    backends: ['cpu'],
    async run() {
      for (const seed of range(12, (i) => i)) {
        const random = new Random(seed);
        // The first levels have two or six rows, and in some draws no zeros, which leaves their medians open.
        const levels = [2, 6, 9, 40, 900].map((count, level) => {
          const share = level < 3 && seed % 3 > 0 ? random.uniform(0, 1.5) : 0.04;
          return range(count, () => (random.uniform(0, 1) < share ? Math.round(10 ** random.uniform(2, 5)) : 0));
        });
        const kind = levels.flatMap((values, level) => values.map(() => 'abcde'[level]));
        const model = await fitHuber({ kind }, levels.flat());
        expectWithin(model.huber.scale, 0, 1e-7);
        for (const [level, fitted] of (await model.predict({ kind: [...'abcde'] })).entries()) {
          const sorted = levels[level].sort((a, b) => a - b);
          expect(fitted).to.be.within(sorted[(sorted.length - 1) >> 1] - 1e-6, sorted[sorted.length >> 1] + 1e-6);
        }
      }
    },
  },
  {
    name: 'a large epsilon gives least squares, and a basis, a stream and units change nothing',
    backends: ['cpu'],
    async run() {
      const problem = plainProblem(new Random(3), 'huber', 80, 1);
      const { x, y } = problem;
      expectClose(termsOf(await fitHuber(x, y, { epsilon: 100 }))[0], termsOf(await fitLinear(x, y))[0]);
      const basis = polynomial({ degree: 3 });
      const cubic = await fitHuber(() => [{ x, y }], { basis });
      expectHuberOptimum({ ...problem, x: columnOf(x, 0).map((t) => [t, t ** 2, t ** 3]) }, cubic);
      for (const unit of [1e-40, 1e90]) {
        const scaled = await fitHuber(
          x,
          y.map((value) => value * unit),
          { basis },
        );
        expectClose(
          termsOf(scaled)[0].map((term) => term / unit),
          termsOf(cubic)[0],
        );
      }
      await expectError(() => fitHuber(x, y, { epsilon: 1 }), 'INVALID_OPTION', 'above 1');
      await expectError(() => fitHuber([{ x, y }].values()), 'STREAM', 'opens the stream anew');
    },
  },
];
