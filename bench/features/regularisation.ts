import { elasticNetPath, fitElasticNet, fitElasticNetCV, fitRidgeCV, ridgePath } from '../../src/index.ts';
import type { Feature, Sample } from './feature.ts';

const CALLS: Record<string, (sample: Sample) => unknown> = {
  fitElasticNet: ({ x, y, options }) => fitElasticNet(x, y, { ...options, alpha: 0.01 }),
  elasticNetPath: ({ x, y, options }) => elasticNetPath(x, y, options),
  'fitElasticNetCV, lasso': ({ x, y, options }) => fitElasticNetCV(x, y, { ...options, l1Ratio: 1 }),
  ridgePath: ({ x, y, options }) => ridgePath(x, y, options),
  'fitRidgeCV, GCV': ({ x, y, options }) => fitRidgeCV(x, y, options),
  'fitRidgeCV, 5 folds': ({ x, y, options }) => fitRidgeCV(x, y, { ...options, folds: 5 }),
};

export const regularisationFeatures: Feature[] = Object.entries(CALLS).map(([name, call]) => ({
  name,
  shape: [100_000, 64],
  multiplyAdds: (rows, cols) => (rows * cols * cols) / 2,
  prepare: (sample) => () => call(sample),
}));
