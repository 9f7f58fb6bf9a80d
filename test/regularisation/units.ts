// Scaled penalties, and what must not depend on units or on how the rows arrive.
import { expect } from 'chai';
import * as gramian from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { randomProblem, randomWeights } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import { argumentsOf, checkedChoice, checkedNet, checkedPath, expectModel } from './checks.ts';
import { HARD_PROBLEMS } from './fits.ts';

const { accumulate, fitBayesianLinear, fitElasticNetCV, fitGroups, fitLinear, fitRidgeCV, mergeMoments } = gramian;

type Rows = { x: number[][]; y: number[]; weights: number[]; folds: number[] };
type Model = gramian.LinearModel;

/** Each search on rows, and on the Moments of their folds. */
const SEARCHES: Record<
  string,
  [
    (data: unknown[], options: object, folds: number[]) => Promise<Model>,
    (folds: gramian.Moments[], options: object) => Model,
  ]
> = {
  'the evidence': [
    (data, options) => fitBayesianLinear(...([...data, options] as [never])),
    (folds, options) => gramian.solveBayesianLinear(mergeMoments(folds), options),
  ],
  GCV: [
    async (data, options) => (await fitRidgeCV(...([...data, options] as [never]))).model as Model,
    (folds, options) => gramian.solveRidgeCV(mergeMoments(folds), options).model,
  ],
  "a ridge's folds": [
    async (data, options, folds) => (await fitRidgeCV(...([...data, { ...options, folds }] as [never]))).model as Model,
    (folds, options) => gramian.solveRidgeCV(folds, options).model,
  ],
  "an elastic net's folds": [
    async (data, options, folds) => (await fitElasticNetCV(...([...data, { ...options, folds }] as [never]))).model,
    (folds, options) => gramian.solveElasticNetCV(folds, options).model,
  ],
  "a lasso's folds": [
    async (data, options, folds) =>
      (await fitElasticNetCV(...([...data, { ...options, folds, l1Ratio: 1 }] as [never]))).model,
    (folds, options) => gramian.solveElasticNetCV(folds, { ...options, l1Ratio: 1 }).model,
  ],
};

function drawRows(random: Random): Rows & { units: number[] } {
  const z = random.normalRows(20 + random.integer(20), 2 + random.integer(3));
  const units = z[0].map(() => 10 ** random.uniform(-3, 3));
  return {
    x: z.map((row) => row.map((value, j) => value * units[j])),
    y: random.linearTarget(z, 10 ** random.uniform(-2, 0.5)),
    weights: z.map(() => random.uniform(0.2, 3)),
    folds: z.map((_, row) => row % 2),
    units,
  };
}

function picked({ x, y, weights, folds }: Rows, order: number[]): Rows {
  const pick = <T>(values: T[]) => order.map((row) => values[row]);
  return { x: pick(x), y: pick(y), weights: pick(weights), folds: pick(folds) };
}

export const unitCases: Case[] = [
  ...Object.entries(HARD_PROBLEMS).map<Case>(([name, make], index) => ({
    name: `scaled penalties meet the contract with ${name}`,
    backends: index % 4 === 0 ? undefined : ['cpu'],
    async run({ options }) {
      const problem = { ...make(), scale: true };
      await expectModel(problem, await fitLinear(...argumentsOf(problem, { ...options, alpha: 0.3 })));
      await checkedNet(problem, { ...options, alpha: 1e-3, l1Ratio: 0.7 });
      await checkedPath(problem, { ...options, alphas: [1, 1e-3] });
      await checkedChoice(problem, { ...options, alphas: [0.01], l1Ratio: 1 });
    },
  })),
  {
    name: "a default path is an even elastic net of y over its deviation, and a list of α keeps scikit-learn's ratio",
    backends: ['cpu'],
    async run() {
      const x = range(8, (k) => [k, (k * k) % 5]);
      const unit = [1, -1, -1, -1, 1, -1, 1, 1];
      const prices = unit.map((value) => 3e5 + 4e4 * value);
      const even = await gramian.elasticNetPath(x, unit, { l1Ratio: 0.5, alphas: 5 });
      const path = await gramian.elasticNetPath(x, prices, { alphas: 5 });
      expectDigits(path.l1Ratio, 40000 / 40001, 12);
      expectClose(
        path.coefficients.data.map((w) => w / 4e4),
        even.coefficients.data,
        1e-8,
      );
      expect((await gramian.elasticNetPath(x, prices, { alphas: [1] })).l1Ratio).to.equal(0.5);
    },
  },
  {
    name: 'a light ridge on a perfect line has its tiny residuals and their score',
    async run({ options }) {
      const problem = { x: [[1], [2], [3], [4]], y: [3, 6, 9, 12] };
      await checkedPath(problem, { ...options, alphas: [1, 1e-9, 1e-10, 1e-11] });
    },
  },
  {
    name: "a scaled ridge of groups takes each group's own deviations, and is saved as scaled",
    async run({ options }) {
      const first = { ...randomProblem(12, 2), weights: randomWeights(12), scale: true };
      const second = { ...first, x: first.x.map(([a, b]) => [1e9 * a, b]) };
      const twice = <T>(values: T[]) => [...values, ...values];
      const settings = {
        ...options,
        alpha: 2,
        scale: true,
        weights: twice(first.weights),
        groupBy: range(24, (k) => (k / 12 >= 1 ? 'b' : 'a')),
      };
      const grouped = await fitGroups([...first.x, ...second.x], twice(first.y), settings);
      const model = grouped.get('b') as Model;
      await expectModel(second, model);
      expect(gramian.load(gramian.save(model))).to.deep.include({ scale: true, alpha: 2 });
    },
  },
  ...Object.entries(SEARCHES).map<Case>(([name, [onRows, onFolds]], seed) => ({
    name: `a search by ${name} ignores the units of y and the weights, and how the rows arrive`,
    async run({ options, backend }) {
      const random = new Random(seed);
      for (const scale of backend === 'cpu' ? [false, true, false] : [seed % 2 === 0]) {
        const rows = drawRows(random);
        const { x, y, weights, folds, units } = rows;
        const search = (own: Rows) => onRows([own.x, own.y], { ...options, scale, weights: own.weights }, own.folds);
        const standard = (model: Model, ofY = 1) => termsOf(model).map((w, j) => (w * (units[j - 1] ?? 1)) / ofY);
        const wanted = standard(await search(rows));
        // Past 1e9, an `l1Ratio` is too near 1 for float64 to hold six digits of the rest.
        const [ofY, ofWeights] = [
          10 ** random.uniform(-12, name.includes('elastic') ? 9 : 12),
          10 ** random.uniform(-12, 12),
        ];
        const rescaled = { ...rows, y: y.map((value) => value * ofY), weights: weights.map((s) => s * ofWeights) };
        expectClose(standard(await search(picked(rescaled, [...y.keys()].reverse())), ofY), wanted, 3e-6, 'rescaled');

        async function* batches() {
          for (let at = 0; at < y.length; at += 16)
            yield { x: x.slice(at, at + 16), y: y.slice(at, at + 16), weights: weights.slice(at, at + 16) };
        }
        expectClose(standard(await onRows([batches], { ...options, scale }, folds)), wanted, 3e-6, 'streamed');
        const parts = [0, 1].map((fold) =>
          picked(
            rows,
            [...y.keys()].filter((row) => folds[row] === fold),
          ),
        );
        const shards = await Promise.all(parts.map((part) => accumulate(part.x, part.y, { weights: part.weights })));
        expectClose(standard(onFolds(shards, { scale })), wanted, 3e-6, 'sharded');
        if (!scale) continue;
        const plain = await search({ ...rows, x: x.map((row) => row.map((value, j) => value / units[j])) });
        expectDigits(termsOf(plain), wanted, 5, 'in other units of x');
      }
    },
  })),
];
