/**
 * Each job includes its fit. statsmodels keeps the rows and their pseudoinverse from the fit, and gramian keeps
 * nothing, so the later call alone would not be the same work.
 */
import {
  fitGlm,
  fitLinear,
  fitSmooth,
  type LinearModel,
  leverage,
  predictIntervals,
  residuals,
  type Summary,
  score,
  summarize,
  summarizeRobust,
  waldTest,
} from 'gramian';
import type { Matrix } from '../../linalg/dense.ts';
import { curves, linear, outcomes } from '../data.ts';
import { type Data, type Job, job, knotsOf, type Numbers, type Peer, python, r, type Shape } from '../job.ts';

const NARROW: Shape = [200_000, 16];

function afterFit(
  id: string,
  title: string,
  peer: Peer,
  call: (model: LinearModel, data: Data) => Numbers | Promise<Numbers>,
  shape = NARROW,
): Job {
  return job({
    id,
    title: `Fit and ${title}`,
    data: linear,
    shape,
    call: async (data) => call(await fitLinear(data.x, data.y), data),
    peers: [peer],
  });
}

const statsmodels = (code: string) => python('statsmodels', `sm.OLS(y, with_ones(x)).${code}`);
export const errorsOf = ({ terms }: Summary) => terms.map(({ standardError }) => standardError ?? Number.NaN);
const byCholesky = python('NumPy Cholesky', 'leverages(x, y)');

export const inference: Job[] = [
  afterFit('summary', 'summarize', statsmodels('fit().bse'), (model) => errorsOf(summarize(model))),
  afterFit('wald', 'waldTest', statsmodels("fit().f_test('x2, x3').fvalue"), (model) => [
    waldTest(summarize(model), model.featureNames.slice(1, 3)).f,
  ]),
  afterFit('robust', 'HC3 errors', statsmodels("fit(cov_type='HC3').bse"), async (model, { x, y }) =>
    errorsOf(await summarizeRobust(model, x, y)),
  ),
  afterFit(
    'cluster',
    'clustered errors',
    statsmodels("fit(cov_type='cluster', cov_kwds={'groups': codes[:, 0].astype(int)}).bse"),
    async (model, { x, y, codes }) =>
      errorsOf(await summarizeRobust(model, x, y, { errors: 'cluster', clusters: (codes as Matrix).data })),
  ),
  afterFit(
    'hac',
    'HAC errors, 10 lags',
    statsmodels("fit(cov_type='HAC', cov_kwds={'maxlags': 10}).bse"),
    async (model, { x, y }) => errorsOf(await summarizeRobust(model, x, y, { errors: 'HAC', lags: 10 })),
  ),
  afterFit(
    'intervals',
    'predictIntervals',
    statsmodels('fit().get_prediction().conf_int(obs=True)[:, 0]'),
    async (model, { x }) => (await predictIntervals(model, x)).prediction.lower,
  ),
  afterFit('residuals', 'residuals', python('scikit-learn', 'y - ols(x, y).predict(x)'), (model, { x, y }) =>
    residuals(model, x, y),
  ),
  afterFit('score', 'score', python('scikit-learn', 'ols(x, y).score(x, y)'), async (model, { x, y }) => [
    (await score(model, x, y)).r2 ?? Number.NaN,
  ]),
  afterFit('leverage', 'leverage', byCholesky, (model, { x, y }) => leverage(model, x, y)),
  afterFit('leverage-256', 'leverage', byCholesky, (model, { x, y }) => leverage(model, x, y), [20_000, 256]),
  job({
    id: 'glm-summary',
    title: 'Logistic fit and summarize',
    data: outcomes,
    shape: NARROW,
    call: async ({ x, y }) => errorsOf(summarize(await fitGlm(x, y, { family: 'binomial' }))),
    peers: [python('statsmodels Logit', 'sm.Logit(y, with_ones(x)).fit(disp=0).bse')],
  }),
  job({
    id: 'bands',
    title: 'Smooth and its bands',
    data: curves,
    shape: [100_000, 1],
    async call({ x, y }) {
      const model = await fitSmooth(x, y);
      return { model, bands: await predictIntervals(model, x) };
    },
    answer: ({ bands }) => bands.confidence.lower,
    share: ({ model }) => knotsOf(model),
    // bam rounds x to 1,000 values. In its fit that leaves about 3 digits, and in its bands too about 2.
    peers: [
      r(
        'mgcv bam',
        'with(predict(model$fit(), model$table, se.fit = TRUE, discrete = FALSE), fit - 1.96 * se.fit)',
        'model <- smooth_model(x, y)',
      ),
    ],
  }),
];
