import { expect } from 'chai';
import {
  accumulate,
  elasticNetPath,
  fitElasticNet,
  fitElasticNetCV,
  fitRidgeCV,
  ridgePath,
  solveElasticNet,
  solveElasticNetCV,
  solveRidgeCV,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectError, failureOf } from '../support/expect.ts';
import { randomProblem } from '../support/problems.ts';

const { x, y } = randomProblem(6, 2);

async function* oneBatch() {
  yield { x, y };
}

const REFUSALS: [what: string, call: () => unknown, code: string, mention: string][] = [
  ['an l1Ratio above 1', () => fitElasticNet(x, y, { l1Ratio: 2 }), 'INVALID_OPTION', 'l1Ratio'],
  ['a negative alpha', () => fitElasticNet(x, y, { alpha: -1 }), 'INVALID_OPTION', 'alpha'],
  ['a negative among the alphas', () => ridgePath(x, y, { alphas: [1, -1] }), 'INVALID_OPTION', 'alphas'],
  ['an empty list of alphas', () => ridgePath(x, y, { alphas: [] }), 'INVALID_OPTION', 'alphas'],
  ['a grid with no L1 part', () => elasticNetPath(x, y, { l1Ratio: 0 }), 'INVALID_OPTION', 'List the alphas'],
  ['one fold', () => fitRidgeCV(x, y, { folds: 1 }), 'INVALID_OPTION', 'folds'],
  ['more folds than rows', () => fitRidgeCV(x, y, { folds: 7 }), 'NO_ROWS', 'Fold 6'],
  [
    'a fold of zero weight',
    () => fitRidgeCV(x, y, { folds: [...'aabbcc'], weights: [1, 1, 0, 0, 1, 1] }),
    'NO_ROWS',
    '"b"',
  ],
  ['too few labels', () => fitRidgeCV(x, y, { folds: [0, 1, 0] }), 'SHAPE', '3 labels for 6 rows'],
  ['labels that outlast a stream', () => fitRidgeCV(oneBatch(), { folds: [...'abababab'] }), 'SHAPE', '8 labels for 6'],
  ['a missing label', () => fitRidgeCV(x, y, { folds: [0, 1, Number.NaN, 0, 1, 0] }), 'INVALID_OPTION', 'folds[2]'],
  ['one label', () => fitRidgeCV(x, y, { folds: [...'aaaaaa'] }), 'INVALID_OPTION', 'two different'],
  ['a shuffle of labels', () => fitRidgeCV(x, y, { folds: [...'ababab'], shuffle: true }), 'INVALID_OPTION', 'shuffle'],
  ['a standard error with no folds', () => fitRidgeCV(x, y, { choose: 'oneStandardError' }), 'INVALID_OPTION', 'folds'],
  ['GCV of one row', () => fitRidgeCV([1], [2]), 'NO_ROWS', 'two or more'],
  ['several targets', () => elasticNetPath(x, x as never), 'SHAPE', 'one target'],
  ['a NaN in a later fold', () => fitElasticNetCV(x, [0, 1, 2, 3, Number.NaN, 5]), 'NON_FINITE', 'y[4]'],
  ['Moments with no target', async () => solveElasticNet(await accumulate(x)), 'SHAPE', 'accumulate'],
  ['Moments that are not split', async () => solveElasticNetCV((await accumulate(x, y)) as never), 'SHAPE', 'folds'],
  [
    'folds of different columns',
    async () => solveRidgeCV([await accumulate(x, y), await accumulate(y, y)]),
    'INCOMPATIBLE_MOMENTS',
    'Part 1',
  ],
  ['too many wide folds', () => fitRidgeCV([range(400, Number)], [1], { folds: 1000 }), 'TOO_WIDE', '1000 folds'],
];

export const refusalCases: Case[] = [
  ...REFUSALS.map<Case>(([what, call, code, mention]) => ({
    name: `refuses ${what}`,
    backends: ['cpu'],
    async run() {
      await expectError(call, code, mention);
    },
  })),
  {
    name: 'refuses a tolerance that the Moments cannot meet',
    backends: ['webgpu'],
    async run({ options }) {
      const problem = randomProblem(2000, 4, 1, 1);
      const moments = await accumulate(problem.x, problem.y, { ...options, tolerance: 0.1 });
      await expectError(
        () => solveElasticNet(moments, { alpha: 0.01, tolerance: 1e-12 }),
        'ACCURACY',
        'Accumulate again',
      );
    },
  },
  {
    name: 'an abort during the last fold stops cross-validation',
    backends: ['cpu'],
    async run() {
      const controller = new AbortController();
      const onProgress = (progress: { phase: string; rows?: number }) =>
        progress.rows === 6 && controller.abort('enough');
      expect(await failureOf(() => fitElasticNetCV(x, y, { signal: controller.signal, onProgress }))).to.equal(
        'enough',
      );
    },
  },
];
