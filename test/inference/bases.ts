import { bspline, custom, fitBayesianLinear, fourier, join, polynomial, randomFourier, sigmoid } from 'gramian';
import type { Case } from '../contract/case.ts';
import { expectFixedPoint } from '../regularisation/bayesian.ts';
import { range } from '../support/arrays.ts';
import { Random } from '../support/random.ts';
import { expectExactInference } from './checks.ts';

const BASES = {
  'a polynomial of two inputs': polynomial({ degree: 2 }),
  'random Fourier features': randomFourier({ count: 4, width: 1 }),
  'a join of a trend, a season, a spline, sigmoids and a custom function': join([
    { columns: 0, basis: polynomial({ degree: 2 }) },
    { columns: 0, basis: fourier({ period: 0.3 }) },
    { columns: 1, basis: bspline({ count: 4 }) },
    { columns: 0, basis: sigmoid({ centers: [20.5], width: 0.05 }) },
    { basis: custom({ name: 'product', evaluate: ([a, b]) => Math.log(a * b) * b * a }) },
  ]),
};

export const basisCases = Object.entries(BASES).map<Case>(([name, basis]) => ({
  name: `errors, leverage, intervals and the Bayesian fit are exact for ${name}`,
  async run(context) {
    const random = new Random(5);
    const x = range(40, () => [random.uniform(20, 21), random.uniform(1, 4)]);
    const problem = { x, y: random.linearTarget(x), weights: range(40, () => random.uniform(0.5, 2)) };
    await expectExactInference(context, problem, basis);
    const model = await fitBayesianLinear(x, problem.y, { ...context.options, weights: problem.weights, basis });
    expectFixedPoint(model, { ...problem, basis: { kind: 'placed', basis: model.basis } }, 6);
  },
}));
