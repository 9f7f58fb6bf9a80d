import { elasticNetPath, fitElasticNet, fitElasticNetCV, fitRidgeCV, fitSmooth, ridgePath } from '../../src/index.ts';
import type { Feature, Sample } from './feature.ts';

const CALLS: Record<string, (sample: Sample) => unknown> = {
  fitElasticNet: ({ x, y, options }) => fitElasticNet(x, y, { ...options, alpha: 0.01 }),
  elasticNetPath: ({ x, y, options }) => elasticNetPath(x, y, options),
  'fitElasticNetCV, lasso': ({ x, y, options }) => fitElasticNetCV(x, y, { ...options, l1Ratio: 1 }),
  ridgePath: ({ x, y, options }) => ridgePath(x, y, options),
  'fitRidgeCV, GCV': ({ x, y, options }) => fitRidgeCV(x, y, options),
  'fitRidgeCV, 5 folds': ({ x, y, options }) => fitRidgeCV(x, y, { ...options, folds: 5 }),
};

const onTall: Feature[] = Object.entries(CALLS).map(([name, call]) => ({
  name,
  shape: [100_000, 64],
  multiplyAdds: (rows, cols) => (rows * cols * cols) / 2,
  prepare: (sample) => () => call(sample),
}));

/** A row adds to a 4 × 4 block for each pair of curves. */
const smooths: Feature[] = [1, 3].map((curves) => ({
  name: `fitSmooth, ${curves} ${curves > 1 ? 'curves' : 'curve'}`,
  shape: [1_000_000, curves],
  multiplyAdds: (rows) => rows * 8 * curves * (curves + 1),
  prepare:
    ({ x, y, options }) =>
    () =>
      fitSmooth(x, y, options),
}));

export const regularisationFeatures = [...onTall, ...smooths];
