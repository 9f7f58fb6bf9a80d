/** Least squares through each interface. */
import { fixedSizeList, float32, tableFromArrays } from '@uwdata/flechette';
import {
  accumulate,
  fitLinear,
  load,
  mergeMoments,
  predictBatches,
  save,
  solveLinear,
  sumOfSquares,
  upload,
} from 'gramian';
import { openTable } from 'gramian/io';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { toFloat64, toRows } from '../../problems/problem.ts';
import { linear } from '../data.ts';
import { BATCH_ROWS, batchesOf, csvOf, objectsOf, tableOf, weightsOf, withKinds } from '../forms.ts';
import { type Job, job, python, type Shape } from '../job.ts';

const tall = { data: linear, shape: [500_000, 12] as Shape };
const ridge = (call: string, setup?: string) => [python('scikit-learn Ridge', `${call}.coef_`, setup)];
const byName = (_: unknown, table: Parameters<typeof fitLinear>[0]) =>
  fitLinear(table as Record<string, Float64Array>, { target: 'y' });
const fromFile = (_: unknown, bytes: Uint8Array) => fitLinear(openTable(bytes), { target: 'y' });
const BATCHES = `parts = batches(x, y, ${BATCH_ROWS})`;

export const inputs: Job[] = [
  job({
    id: 'float32',
    title: 'fitLinear from Float32Array',
    ...tall,
    prepare: ({ x }) => ({ ...x, data: new Float32Array(x.data) }),
    call: ({ y }, x) => fitLinear(x, y),
    peers: ridge('ols(x, y)', 'x, y = x.astype(np.float32), y.astype(np.float32)'),
  }),
  job({
    id: 'weights',
    title: 'Weights',
    ...tall,
    prepare: weightsOf,
    call: ({ x, y }, weights) => fitLinear(x, y, { weights }),
    peers: ridge('ols(x, y, weights)', 'weights = weights_of(y)'),
  }),
  job({
    id: 'targets',
    title: '8 targets',
    ...tall,
    prepare: ({ x, y }) => ({
      ...x,
      cols: 8,
      data: new Float64Array(8 * x.rows).map((_, at) => y[at >> 3] + x.data[at] ** 2),
    }),
    call: ({ x }, y) => fitLinear(x, y),
    peers: ridge('ols(x, y)', 'y = y[:, None] + x.ravel()[: 8 * len(y)].reshape(-1, 8) ** 2'),
  }),
  job({
    id: 'missing',
    title: 'Missing values dropped',
    ...tall,
    prepare: ({ y }) => y.map((value, row) => (row % 50 ? value : Number.NaN)),
    call: ({ x }, y) => fitLinear(x, y, { missing: 'drop' }),
    peers: ridge('ols(*complete_rows(x, y))', 'y[::50] = np.nan'),
  }),
  job({
    id: 'nested',
    title: 'Arrays as rows',
    ...tall,
    prepare: ({ x }) => toRows(toFloat64(x)),
    call: ({ y }, rows) => fitLinear(rows, y),
    peers: ridge('ols(np.array(rows), y)', 'rows = x.tolist()'),
  }),
  job({
    id: 'objects',
    title: 'Objects as rows',
    data: linear,
    shape: [200_000, 12],
    prepare: objectsOf,
    call: byName,
    peers: ridge('ols_by_name(pd.DataFrame(rows))', "rows = frame(x).assign(y=y).to_dict('records')"),
  }),
  job({
    id: 'columns',
    title: 'Named columns',
    ...tall,
    prepare: tableOf,
    call: byName,
    peers: ridge('ols_by_name(table)', 'table = frame(x).assign(y=y)'),
  }),
  job({
    id: 'arrow',
    title: 'Arrow',
    ...tall,
    prepare: (data) => tableFromArrays(tableOf(data), { maxBatchRows: 65_536 }),
    call: byName,
    peers: ridge('ols_by_name(table.to_pandas())', 'table = pa.table(frame(x).assign(y=y))'),
  }),
  job({
    id: 'vectors',
    title: 'Objects with a Float32 vector',
    data: linear,
    shape: [20_000, 256],
    prepare: ({ x, y }) => toRows(toFloat64(x)).map((row, i) => ({ vector: new Float32Array(row), y: y[i] })),
    call: (_, rows) => fitLinear(rows, { target: 'y' }),
    peers: ridge('ols(np.stack(rows), y)', 'rows = list(x.astype(np.float32))'),
  }),
  job({
    id: 'arrow-vectors',
    title: 'An Arrow column of Float32 vectors',
    data: linear,
    shape: [20_000, 256],
    prepare: ({ x, y }) =>
      tableFromArrays({ vector: toRows(toFloat64(x)), y }, { types: { vector: fixedSizeList(float32(), x.cols) } }),
    call: byName,
    peers: ridge(
      'ols(vectors.values.to_numpy().reshape(x.shape), y)',
      'vectors = pa.FixedSizeListArray.from_arrays(x.ravel().astype(np.float32), x.shape[1])',
    ),
  }),
  job({
    id: 'csv',
    title: 'CSV bytes, 4 decimals',
    data: linear,
    shape: [100_000, 12],
    prepare: csvOf,
    call: fromFile,
    peers: [
      python(
        'pyarrow, Ridge',
        'ols_by_name(csv.read_csv(pa.BufferReader(file)).to_pandas()).coef_',
        'file = file_of(csv.write_csv, frame(x).assign(y=y).round(4))',
      ),
    ],
  }),
  job({
    id: 'parquet',
    title: 'Parquet bytes, Snappy',
    data: linear,
    shape: [100_000, 12],
    prepare: (data) =>
      new Uint8Array(
        parquetWriteBuffer({ columnData: Object.entries(tableOf(data)).map(([name, data]) => ({ name, data })) }),
      ),
    call: fromFile,
    peers: [
      python(
        'pyarrow, Ridge',
        'ols_by_name(parquet.read_table(pa.BufferReader(file)).to_pandas()).coef_',
        'file = file_of(parquet.write_table, frame(x).assign(y=y), use_dictionary=False)',
      ),
    ],
  }),
  job({
    id: 'categories',
    title: 'A category of 200 levels, as text',
    data: linear,
    shape: [200_000, 4],
    prepare: withKinds,
    call: byName,
    peers: [
      python(
        'glum',
        "glm('normal').fit(table.astype({'c0': 'category'}), y).coef_",
        "table = frame(x).assign(c0=[f'kind {code:03.0f}' for code in codes[:, 0]])",
      ),
    ],
  }),
  job({
    id: 'stream',
    title: 'A stream',
    ...tall,
    prepare: batchesOf,
    call: (_, batches) => fitLinear(() => batches),
    peers: [python('NumPy sums', 'solve_sums(sum(sums_of(*part) for part in parts))', BATCHES)],
  }),
  job({
    id: 'moments',
    title: 'accumulate, merge and solve',
    ...tall,
    prepare: batchesOf,
    async call(_, batches) {
      const parts = [];
      for (const { x, y } of batches) parts.push(await accumulate(x, y));
      return solveLinear(mergeMoments(parts));
    },
    peers: [python('NumPy sums', 'solve_sums(sum(sums_of(*part) for part in parts))', BATCHES)],
  }),
  job({
    id: 'resident',
    title: 'Rows from upload',
    ...tall,
    prepare: ({ x, y }) => Promise.all([upload(x), upload(y)]),
    call: (_, [x, y]) => fitLinear(x, y),
    peers: ridge('ols(x, y)'),
  }),
  job({
    id: 'gradient',
    title: 'sumOfSquares and its gradient',
    ...tall,
    call: ({ x, y }) => sumOfSquares(x, y, y.subarray(0, x.cols), { intercept: false }),
    answer: ({ gradient }) => gradient,
    peers: [python('NumPy', '(x @ y[: x.shape[1]] - y) @ x')],
  }),
  job({
    id: 'predict',
    title: 'predict',
    ...tall,
    prepare: ({ x, y }) => fitLinear(x, y),
    call: ({ x }, model) => model.predict(x),
    peers: [python('scikit-learn', 'model.predict(x)', 'model = ols(x, y)')],
  }),
  job({
    id: 'predict-batches',
    title: 'predictBatches',
    ...tall,
    prepare: async (data) => ({ model: await fitLinear(data.x, data.y), batches: batchesOf(data) }),
    async call(_, { model, batches }) {
      const results = [];
      for await (const values of predictBatches(model, () => batches)) results.push(values);
      return results[0];
    },
    peers: [python('scikit-learn', '[model.predict(x) for x, _ in parts][0]', `${BATCHES}; model = ols(x, y)`)],
  }),
  job({
    id: 'saving',
    title: 'save and load a model',
    data: linear,
    shape: [5_000, 64],
    prepare: ({ x, y }) => fitLinear(x, y),
    call: (_, model) => load(save(model), { kind: 'linear' }),
    peers: [python('pickle', 'pickle.loads(pickle.dumps(model)).coef_', 'model = ols(x, y)')],
  }),
];
