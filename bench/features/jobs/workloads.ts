/** The named workloads beyond least squares. `npm run bench` has A to H. */
import { elasticNetPath, fitGlm, fitGroups, fitPca, fitRidgeCV, fitRolling, fitSmooth } from 'gramian';
import type { Matrix } from '../../linalg/dense.ts';
import { counts, curves, embedded, factors, linear, outcomes, sparse } from '../data.ts';
import { columnsOf, firstRows, keysOf, tableOf } from '../forms.ts';
import { type Job, job, knotsOf, python, r, type Shape } from '../job.ts';
import { allCoefficients } from './groups.ts';

const EMBEDDINGS: Shape = [100_000, 768];

const pcaOfEmbeddings = (id: string, components: number) =>
  job({
    id,
    title: `PCA top ${components} of Float32 embeddings`,
    data: embedded,
    shape: EMBEDDINGS,
    call: ({ x }) => fitPca(x, { components }),
    answer: (pca) => pca.explainedVariance,
    peers: [python('scikit-learn PCA', `pca(x, ${components}).explained_variance_`)],
  });

function smooths(id: string, title: string, inputs: number): Job {
  return job({
    id,
    title,
    data: curves,
    shape: [1_000_000, inputs],
    call: ({ x, y }) => fitSmooth(x, y),
    answer: (model, { x }) => model.predict(firstRows(x, 200)),
    share: knotsOf,
    peers: [
      r(
        'mgcv bam',
        '{ fit <- model$fit(); function() predict(fit, model$table[1:200, ], discrete = FALSE) }',
        'model <- smooth_model(x, y)',
      ),
    ],
  });
}

export const workloads: Job[] = [
  job({
    id: 'F',
    title: 'PCA top 10',
    data: factors,
    shape: [2_000, 10_000],
    call: ({ x }) => fitPca(x, { components: 10 }),
    answer: (pca) => pca.explainedVariance,
    peers: [python('scikit-learn PCA', 'pca(x, 10).explained_variance_')],
  }),
  job({
    id: 'I',
    title: 'Logistic',
    data: outcomes,
    shape: [1_000_000, 32],
    call: ({ x, y }) => fitGlm(x, y, { family: 'binomial' }),
    peers: [
      python('scikit-learn', "lm.LogisticRegression(C=np.inf, solver='newton-cholesky', tol=1e-7).fit(x, y).coef_"),
      python('glum', "glm('binomial').fit(x, y).coef_"),
    ],
  }),
  job({
    id: 'J',
    title: 'Poisson, with 3 categories of 270 levels in all',
    data: counts,
    shape: [500_000, 8],
    prepare: (data) => ({ ...tableOf(data), ...columnsOf(data.codes as Matrix, 'c') }),
    call: (_, table) => fitGlm(table, { family: 'poisson', target: 'y', categories: ['c0', 'c1', 'c2'] }),
    peers: [python('glum', "glm('poisson').fit(table, y).coef_", 'table = frame(x, codes)')],
  }),
  { ...pcaOfEmbeddings('K', 50), multiplyAdds: (rows, cols) => (rows * cols * (cols + 1)) / 2 },
  pcaOfEmbeddings('K2', 2),
  job({
    id: 'K3',
    title: "transform by K's model",
    data: embedded,
    shape: EMBEDDINGS,
    prepare: ({ x }) => fitPca(x, { components: 50 }),
    call: ({ x }, pca) => pca.transform(x),
    multiplyAdds: (rows, cols) => rows * cols * 50,
    peers: [python('scikit-learn PCA', 'model.transform(x)', 'model = pca(x, 50)')],
  }),
  job({
    id: 'L',
    title: 'Ridge by GCV',
    data: sparse,
    shape: [500, 20_000],
    call: ({ x, y }) => fitRidgeCV(x, y),
    answer: ({ model }) => model.coefficients,
    share: ({ alphas, alpha }) => ({ alphas: [...alphas], alpha }),
    peers: [python('scikit-learn RidgeCV', 'ridge_search(x, y, alphas, alpha)')],
  }),
  job({
    id: 'L2',
    title: 'Lasso path',
    data: sparse,
    shape: [500, 20_000],
    call: ({ x, y }) => elasticNetPath(x, y, { l1Ratio: 1 }),
    answer: ({ coefficients: { data, cols } }) => data.subarray(-cols),
    share: ({ alphas }) => ({ alphas: [...alphas] }),
    peers: [
      r('glmnet', '{ fit <- lasso_path(x, y, alphas); function() fit$beta[, length(alphas)] }'),
      python('scikit-learn LARS', 'exact_lasso_path(x, y, alphas[-1])[:, -1]'),
    ],
  }),
  smooths('M', 'One smooth of 40 functions', 1),
  smooths('M2', 'Three smooths of 20', 3),
  job({
    id: 'N',
    title: 'Groups of 20 rows',
    data: linear,
    shape: [200_000, 4],
    prepare: (data) => keysOf(data, 20),
    call: ({ x, y }, groupBy) => fitGroups(x, y, { groupBy }),
    answer: allCoefficients,
    peers: [python('NumPy lstsq loop', 'lstsq_loop(x, y, keys)', 'keys = keys_of(y, 20)')],
  }),
  job({
    id: 'N2',
    title: 'Rolling, window 250',
    data: linear,
    shape: [500_000, 4],
    call: ({ x, y }) => fitRolling(x, y, { window: 250 }),
    peers: [
      python('statsmodels RollingOLS', 'RollingOLS(y, with_ones(x), window=250).fit(params_only=True).params[:, 1:]'),
    ],
  }),
];
