// Jobs made of products, on columns too correlated for f32, stay on the GPU and agree with the CPU's float64.
import { expect } from 'chai';
import {
  type Diagnostics,
  fitLinear,
  fitPca,
  leverage,
  pcaGradient,
  predictIntervals,
  residuals,
  summarizeRobust,
  sumOfSquares,
} from 'gramian';
import type { Case, Context } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectNoFallback } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { Random } from '../support/random.ts';

const CPU = { backend: 'cpu', tolerance: 1e-10 } as const;

/** Every pair of columns has a correlation of 0.9. */
function correlated(rows = 400, cols = 10) {
  const random = new Random(9);
  const x = range(rows, () => {
    const shared = Math.sqrt(0.9) * random.normal();
    return range(cols, (j) => 5 * j + (1 + j) * (shared + Math.sqrt(0.1) * random.normal()));
  });
  return { x, y: random.linearTarget(x, 0.3) };
}

/** Runs a job on both backends, and holds the GPU's run to this arithmetic. */
async function onBoth<Result>(context: Context, job: (options: object) => Promise<Result>, precision = 'i32') {
  const seen: Diagnostics[] = [];
  const found = await job({ ...context.options, onDiagnostics: (diagnostics: Diagnostics) => seen.push(diagnostics) });
  expect(seen.map((each) => each.precision)).to.deep.equal([precision]);
  expectNoFallback(context, seen[0]);
  return [found, await job(CPU)] as const;
}

export const productCases: Case[] = [
  {
    name: 'predictions, residuals, leverage, intervals and robust errors need no fallback',
    async run(context) {
      const { x, y } = correlated();
      const model = await fitLinear(x, y, CPU);
      expectClose(...(await onBoth(context, (options) => model.predict(x, options))));
      expectClose(...(await onBoth(context, (options) => residuals(model, x, y, options))));
      expectDigits(...(await onBoth(context, (options) => leverage(model, x, y, options))), 6);
      const [found, wanted] = await onBoth(context, (options) => predictIntervals(model, x, options));
      expectClose(found.confidence.lower, wanted.confidence.lower);
      for (const errors of ['HC0', 'HC3'] as const) {
        const both = await onBoth(context, (options) => summarizeRobust(model, x, y, { ...options, errors }));
        const [first, second] = both.map(({ terms }) => terms.map(({ standardError }) => standardError as number));
        expectDigits(first, second, 6);
      }
    },
  },
  {
    name: 'iterative PCA, whitened scores and gradients need no fallback',
    async run(context) {
      const { options } = context;
      const { x, y } = correlated();
      const exact = await fitPca(x, { ...CPU, whiten: true });
      const [found, wanted] = await onBoth(context, (each) => exact.transform(x, each));
      expectClose(found.data, wanted.data);

      const pca = await fitPca(x, { ...options, solver: 'subspace', components: 3 });
      expectDigits(pca.explainedVariance, exact.explainedVariance.subarray(0, 3), 6);
      const last = exact.components.data.subarray(-10);
      const along = await pcaGradient(x, last, options);
      expectDigits(along.variance, (await pcaGradient(x, last, CPU)).variance, 6);
      const model = await fitLinear(x, y, CPU);
      const atOptimum = await sumOfSquares(x, y, termsOf(model), options);
      expectDigits(2 * atOptimum.error, model.residualSumOfSquares, 6);
      for (const { diagnostics } of [pca, along, atOptimum]) expectNoFallback(context, diagnostics);
    },
  },
  {
    name: 'a tolerance past 32 bits takes 64-bit products, and still no fallback',
    async run(context) {
      const { x, y } = correlated(100, 4);
      const model = await fitLinear(x, y, CPU);
      const tolerance = 1e-12;
      expectClose(
        ...(await onBoth(context, (options) => model.predict(x, { ...options, tolerance }), 'i64')),
        tolerance,
      );
    },
  },
];
