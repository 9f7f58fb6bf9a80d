import {
  fitGroups,
  fitRolling,
  type GroupedFits,
  type GroupSummaries,
  polynomial,
  predictIntervals,
  residuals,
  summarize,
  summarizeRobust,
} from 'gramian';
import { linear } from '../data.ts';
import { BATCH_ROWS, keysOf, tableOf, weightsOf } from '../forms.ts';
import { type Data, type Job, job, python, type Shape } from '../job.ts';
import { errorsOf } from './inference.ts';

export const allCoefficients = ({ groups }: GroupedFits) => groups.flatMap(({ model }) => [...model.coefficients]);

const allErrors = ({ groups }: GroupSummaries) => groups.flatMap(({ summary }) => errorsOf(summary));
const narrow = { data: linear, shape: [200_000, 4] as Shape };
const keys = (groupRows: number) => `keys = keys_of(y, ${groupRows})`;

const withRepeat = ({ x }: Data) => ({
  ...x,
  data: x.data.map((value, at) => (at % x.cols === 1 ? x.data[at - 1] : value)),
});

async function fitted(data: Data) {
  const groupBy = keysOf(data, 100);
  return { groupBy, fits: await fitGroups(data.x, data.y, { groupBy }) };
}

function streamOfGroups(id: string, title: string, weighted: boolean): Job {
  return job({
    id,
    title,
    ...narrow,
    prepare(data) {
      const table = { ...tableOf(data), key: keysOf(data, 200), ...(weighted && { weight: weightsOf(data) }) };
      return Array.from({ length: Math.ceil(data.x.rows / BATCH_ROWS) }, (_, i) =>
        Object.fromEntries(
          Object.entries(table).map(([name, values]) => [name, values.subarray(i * BATCH_ROWS, (i + 1) * BATCH_ROWS)]),
        ),
      );
    },
    call: (_, batches) =>
      fitGroups(() => batches, { target: 'y', groupBy: 'key', weights: weighted ? 'weight' : undefined }),
    answer: allCoefficients,
    peers: [
      python(
        'NumPy bincount sums',
        'solve_sums(sum(sums_by_key(keys.max() + 1, *part) for part in parts))',
        `${keys(200)}; parts = batches(x, y, ${BATCH_ROWS}, keys${weighted ? ', weights_of(y)' : ''})`,
      ),
    ],
  });
}

export const groups: Job[] = [
  job({
    id: 'groups-large',
    title: 'Groups of 1,000 rows',
    data: linear,
    shape: [500_000, 8],
    prepare: (data) => keysOf(data, 1000),
    call: ({ x, y }, groupBy) => fitGroups(x, y, { groupBy }),
    answer: allCoefficients,
    peers: [python('NumPy lstsq loop', 'lstsq_loop(x, y, keys)', keys(1000))],
  }),
  job({
    id: 'groups-cubic',
    title: 'A cubic for each group of 50',
    data: linear,
    shape: [200_000, 1],
    prepare: (data) => keysOf(data, 50),
    call: ({ x, y }, groupBy) => fitGroups(x, y, { groupBy, basis: polynomial({ degree: 3 }) }),
    answer: allCoefficients,
    peers: [python('NumPy lstsq loop', 'lstsq_loop(powers(x, 3), y, keys)', keys(50))],
  }),
  job({
    id: 'groups-dependent',
    title: 'Groups of 20, with a repeated column',
    data: linear,
    shape: [40_000, 4],
    prepare: (data) => ({ x: withRepeat(data), groupBy: keysOf(data, 20) }),
    call: ({ y }, { x, groupBy }) => fitGroups(x, y, { groupBy }),
    answer: allCoefficients,
    peers: [python('NumPy lstsq loop', 'lstsq_loop(x, y, keys)', `${keys(20)}; x[:, 1] = x[:, 0]`)],
  }),
  streamOfGroups('groups-stream', 'A stream of groups of 200', false),
  streamOfGroups('groups-weighted', 'The same with weights', true),
  job({
    id: 'groups-predict',
    title: 'predict by key, groups of 100',
    ...narrow,
    prepare: fitted,
    call: ({ x }, { fits, groupBy }) => fits.predict(x, { groupBy }),
    peers: [python('NumPy', 'predict_by_key(fits, x, keys)', `${keys(100)}; fits = group_fits(x, y, keys)`)],
  }),
  job({
    id: 'groups-residuals',
    title: 'residuals by key',
    ...narrow,
    prepare: fitted,
    call: ({ x, y }, { fits, groupBy }) => residuals(fits, x, y, { groupBy }),
    peers: [python('NumPy', 'y - predict_by_key(fits, x, keys)', `${keys(100)}; fits = group_fits(x, y, keys)`)],
  }),
  job({
    id: 'groups-intervals',
    title: 'Fit and predictIntervals by key',
    ...narrow,
    async call(data) {
      const { fits, groupBy } = await fitted(data);
      return (await predictIntervals(fits, data.x, { groupBy })).prediction.lower;
    },
    peers: [python('statsmodels loop', 'lower_bounds_by_key(x, y, keys)', keys(100))],
  }),
  job({
    id: 'groups-summary',
    title: 'Fit and summarize by key',
    ...narrow,
    call: async (data) => summarize((await fitted(data)).fits),
    answer: allErrors,
    peers: [python('statsmodels loop', "errors_by_key(x, y, keys, 'nonrobust')", keys(100))],
  }),
  job({
    id: 'groups-robust',
    title: 'Fit and HC3 errors by key',
    ...narrow,
    async call(data) {
      const { fits, groupBy } = await fitted(data);
      return summarizeRobust(fits, data.x, data.y, { groupBy });
    },
    answer: allErrors,
    peers: [python('statsmodels loop', "errors_by_key(x, y, keys, 'HC3')", keys(100))],
  }),
  job({
    id: 'expanding',
    title: 'Expanding windows, with weights',
    data: linear,
    shape: [50_000, 8],
    prepare: weightsOf,
    call: ({ x, y }, weights) => fitRolling(x, y, { window: Number.POSITIVE_INFINITY, minRows: 20, weights }),
    peers: [
      python(
        'statsmodels RollingWLS',
        'RollingWLS(y, with_ones(x), len(y), weights=weights, min_nobs=20, expanding=True).fit(params_only=True).params[:, 1:]',
        'weights = weights_of(y)',
      ),
    ],
  }),
  job({
    id: 'rolling-dependent',
    title: 'Rolling, with a repeated column',
    data: linear,
    shape: [20_000, 4],
    prepare: withRepeat,
    call: ({ y }, x) => fitRolling(x, y, { window: 250 }),
    peers: [
      python(
        'statsmodels RollingOLS',
        "RollingOLS(y, with_ones(x), window=250).fit('pinv', params_only=True).params[:, 1:]",
        'x[:, 1] = x[:, 0]',
      ),
    ],
  }),
];
