/** Penalised and iterated fits, and what PCA has beyond the named workloads. */
import {
  accumulate,
  elasticNetPath,
  fitBayesianLinear,
  fitElasticNet,
  fitElasticNetCV,
  fitGlm,
  fitHuber,
  fitLinear,
  fitPca,
  fitPcr,
  fitRidgeCV,
  pcaGradient,
  ridgePath,
  solvePca,
  transformBatches,
} from 'gramian';
import { amounts, classes, factors, linear, outcomes, outliers, sparse } from '../data.ts';
import { BATCH_ROWS, batchesOf } from '../forms.ts';
import { type Data, type Job, job, python, r, type Shape } from '../job.ts';

const tall = { data: linear, shape: [50_000, 64] as Shape };
const factored = { data: factors, shape: [100_000, 64] as Shape };
const grid = ({ alphas }: { alphas: Float64Array }) => ({ alphas: [...alphas] });
const topTen = ({ x }: Data) => fitPca(x, { components: 10 });

const lassoSearch = (id: string, shape: Shape) =>
  job({
    id,
    title: 'Lasso by 5 folds',
    data: linear,
    shape,
    call: ({ x, y }) => fitElasticNetCV(x, y, { l1Ratio: 1 }),
    answer: ({ meanSquaredErrors }) => meanSquaredErrors,
    share: (choice) => grid(choice),
    peers: [python('scikit-learn LassoCV', 'lm.LassoCV(alphas=alphas, tol=1e-7).fit(x, y).mse_path_.mean(1)')],
  });

const pcr = (id: string, shape: Shape) =>
  job({
    id,
    title: 'PCR on 10 components',
    data: factors,
    shape,
    call: ({ x, y }) => fitPcr(x, y, { components: 10 }),
    peers: [python('scikit-learn PCA, Ridge', 'pcr(x, y, 10)')],
  });

export const models: Job[] = [
  job({
    id: 'ridge-path',
    title: 'Ridge path',
    ...tall,
    call: ({ x, y }) => ridgePath(x, y),
    share: grid,
    peers: [python('NumPy eigh', 'ridge_path(x, y, alphas)')],
  }),
  job({
    id: 'ridge-gcv',
    title: 'Ridge by GCV',
    ...tall,
    call: ({ x, y }) => fitRidgeCV(x, y),
    answer: ({ model }) => model.coefficients,
    share: (choice) => ({ ...grid(choice), alpha: choice.alpha }),
    peers: [python('scikit-learn RidgeCV', 'ridge_search(x, y, alphas, alpha)')],
  }),
  job({
    id: 'ridge-folds',
    title: 'Ridge by 5 folds, 5 values of α',
    ...tall,
    call: ({ x, y }) => fitRidgeCV(x, y, { folds: 5, alphas: [1, 10, 100, 1000, 10_000] }),
    answer: ({ model }) => model.coefficients,
    share: (choice) => grid(choice),
    peers: [
      python('scikit-learn RidgeCV', "lm.RidgeCV(alphas, cv=5, scoring='neg_mean_squared_error').fit(x, y).coef_"),
    ],
  }),
  job({
    id: 'elastic-net',
    title: 'Elastic net',
    ...tall,
    call: ({ x, y }) => fitElasticNet(x, y, { alpha: 0.01 }),
    peers: [python('scikit-learn', 'lm.ElasticNet(0.01, precompute=True, tol=1e-7).fit(x, y).coef_')],
  }),
  job({
    id: 'lasso-path',
    title: 'Lasso path',
    ...tall,
    call: ({ x, y }) => elasticNetPath(x, y, { l1Ratio: 1 }),
    share: grid,
    peers: [
      python('scikit-learn', 'lm.lasso_path(x - x.mean(0), y - y.mean(), alphas=alphas, tol=1e-7)[1].T'),
      r('glmnet', '{ fit <- lasso_path(x, y, alphas); function() as.matrix(fit$beta) }'),
    ],
  }),
  job({
    id: 'positive',
    title: 'Positive least squares',
    ...tall,
    call: ({ x, y }) => fitLinear(x, y, { positive: true }),
    peers: [python('scikit-learn Lasso', 'lm.Lasso(1e-12, positive=True, precompute=True, tol=1e-7).fit(x, y).coef_')],
  }),
  job({
    id: 'bayesian',
    title: 'Bayesian regression',
    ...tall,
    call: ({ x, y }) => fitBayesianLinear(x, y),
    peers: [python('scikit-learn', 'lm.BayesianRidge().fit(x, y).coef_')],
  }),
  lassoSearch('lasso-cv', tall.shape),
  lassoSearch('lasso-cv-500', [8_000, 500]),
  job({
    id: 'shortest',
    title: 'Minimum-norm least squares',
    data: sparse,
    shape: [300, 10_000],
    call: ({ x, y }) => fitLinear(x, y),
    peers: [python('scikit-learn Ridge', "lm.Ridge(1e-6, solver='cholesky').fit(x, y).coef_")],
  }),
  job({
    id: 'elastic-net-wide',
    title: 'Elastic net',
    data: sparse,
    shape: [300, 10_000],
    call: ({ x, y }) => fitElasticNet(x, y, { alpha: 0.1 }),
    peers: [python('scikit-learn', 'lm.ElasticNet(0.1, tol=1e-7).fit(x, y).coef_')],
  }),
  job({
    id: 'gamma',
    title: 'Gamma regression',
    data: amounts,
    shape: [200_000, 16],
    call: ({ x, y }) => fitGlm(x, y, { family: 'gamma' }),
    peers: [
      python('scikit-learn', "lm.GammaRegressor(alpha=0, solver='newton-cholesky', tol=1e-7).fit(x, y).coef_"),
      python('glum', "glm('gamma').fit(x, y).coef_"),
    ],
  }),
  job({
    id: 'multinomial',
    title: 'Ten classes, Float32',
    data: classes,
    shape: [20_000, 768],
    call: ({ x, y }) => fitGlm(x, y, { family: 'multinomial', alpha: 1 }),
    peers: [python('scikit-learn', "lm.LogisticRegression(solver='newton-cg', tol=1e-8).fit(x, y).coef_")],
  }),
  job({
    id: 'classify',
    title: 'classify',
    data: outcomes,
    shape: [200_000, 16],
    prepare: ({ x, y }) => fitGlm(x, y, { family: 'binomial' }),
    call: ({ x }, model) => model.classify(x),
    answer: (labels) => labels.map(Number),
    peers: [
      python(
        'scikit-learn',
        'model.predict(x)',
        "model = lm.LogisticRegression(C=np.inf, solver='newton-cholesky', tol=1e-9).fit(x, y)",
      ),
    ],
  }),
  job({
    id: 'huber',
    title: 'Huber',
    data: outliers,
    shape: [200_000, 16],
    call: ({ x, y }) => fitHuber(x, y),
    peers: [python('scikit-learn', 'lm.HuberRegressor(alpha=0, tol=1e-7, max_iter=1000).fit(x, y).coef_')],
  }),
  pcr('pcr-wide', [100, 3_500]),
  pcr('pcr', factored.shape),
  job({
    id: 'pca-stream',
    title: 'PCA of a stream',
    ...factored,
    prepare: (data) => batchesOf(data).map(({ x }) => x),
    call: (_, batches) => fitPca(() => batches),
    answer: (pca) => pca.explainedVariance,
    peers: [python('NumPy sums, eigh', 'variances_of(parts)', `parts = batches(x, y, ${BATCH_ROWS})`)],
  }),
  job({
    id: 'solve-pca',
    title: 'solvePca from Moments',
    data: factors,
    shape: [5_000, 256],
    prepare: ({ x }) => accumulate(x),
    call: (_, moments) => solvePca(moments),
    answer: (pca) => pca.explainedVariance,
    peers: [python('NumPy eigh', 'np.linalg.eigh(covariance)[0][::-1]', 'covariance = np.cov(x.T)')],
  }),
  job({
    id: 'pca-gradient',
    title: 'pcaGradient',
    ...factored,
    call: ({ x, y }) => pcaGradient(x, y.subarray(0, x.cols)),
    answer: ({ gradient }) => gradient,
    peers: [python('NumPy', 'variance_gradient(x, y[: x.shape[1]])')],
  }),
  job({
    id: 'transform-batches',
    title: 'transformBatches to 10 scores',
    ...factored,
    prepare: async (data) => ({ pca: await topTen(data), batches: batchesOf(data).map(({ x }) => x) }),
    async call(_, { pca, batches }) {
      const results = [];
      for await (const scores of transformBatches(pca, () => batches)) results.push(scores);
      return results[0];
    },
    peers: [
      python(
        'scikit-learn',
        '[model.transform(x) for x, _ in parts][0]',
        `model = pca(x, 10); parts = batches(x, y, ${BATCH_ROWS})`,
      ),
    ],
  }),
  job({
    id: 'inverse',
    title: 'inverseTransform of 10 scores',
    ...factored,
    async prepare(data) {
      const pca = await topTen(data);
      return { pca, scores: await pca.transform(data.x) };
    },
    call: (_, { pca, scores }) => pca.inverseTransform(scores),
    peers: [
      python('scikit-learn', 'model.inverse_transform(scores)', 'model = pca(x, 10); scores = model.transform(x)'),
    ],
  }),
  job({
    id: 'reconstruction',
    title: 'reconstructionError',
    ...factored,
    prepare: topTen,
    call: ({ x }, pca) => pca.reconstructionError(x),
    peers: [
      python('scikit-learn', 'squared_lengths(x - model.inverse_transform(model.transform(x)))', 'model = pca(x, 10)'),
    ],
  }),
];
