import { tableFromArrays } from '@uwdata/flechette';
import { accumulate, fitLinear, fitPca, mergeMoments, polynomial, predictBatches, upload } from '../../src/index.ts';
import type { Feature, Sample } from './feature.ts';

const gram = (rows: number, cols: number) => (rows * (cols + 2) ** 2) / 2;

function rowsOf({ x }: Sample): number[][] {
  return Array.from({ length: x.rows }, (_, row) => Array.from(x.data.subarray(row * x.cols, (row + 1) * x.cols)));
}

function columnsOf({ x, y }: Sample): Record<string, Float64Array> {
  const column = (j: number) => [`x${j}`, y.map((_, row) => x.data[row * x.cols + j])];
  return { ...Object.fromEntries(Array.from({ length: x.cols }, (_, j) => column(j))), y };
}

function objectsOf(sample: Sample): object[] {
  const columns = Object.entries(columnsOf(sample));
  return Array.from(sample.y, (_, row) => Object.fromEntries(columns.map(([name, values]) => [name, values[row]])));
}

function withCategory(sample: Sample) {
  const levels = Array.from({ length: 200 }, (_, level) => `kind ${level}`);
  return { ...columnsOf(sample), kind: Array.from(sample.y, (_, row) => levels[row % levels.length]) };
}

function batchesOf({ x, y }: Sample, size: number) {
  return function* () {
    for (let start = 0; start < x.rows; start += size) {
      const end = Math.min(start + size, x.rows);
      const data = x.data.subarray(start * x.cols, end * x.cols);
      yield { x: { data, rows: end - start, cols: x.cols }, y: y.subarray(start, end) };
    }
  };
}

function fitting(name: string, prepare: Feature['prepare'], shape: Feature['shape'] = [500_000, 12]): Feature {
  return { name, shape, multiplyAdds: gram, prepare };
}

function byName(name: string, tableOf: (sample: Sample) => object, shape?: Feature['shape']): Feature {
  const prepare = (sample: Sample) => {
    const table = tableOf(sample) as Record<string, Float64Array>;
    return () => fitLinear(table, { ...sample.options, target: 'y' });
  };
  return fitting(`fitLinear, ${name}`, prepare, shape);
}

export const inputsFeatures: Feature[] = [
  fitting(
    'fitLinear, Float64Array',
    ({ x, y, options }) =>
      () =>
        fitLinear(x, y, options),
  ),
  fitting('fitLinear, Float32Array', ({ x, y, options }) => {
    const narrow = { ...x, data: new Float32Array(x.data) };
    return () => fitLinear(narrow, y, options);
  }),
  fitting('fitLinear, weights', ({ x, y, options }) => {
    const weights = y.map((_, row) => 1 + (row % 7));
    return () => fitLinear(x, y, { ...options, weights });
  }),
  {
    ...fitting('fitLinear, 8 targets', ({ x, y, options }) => {
      const data = new Float64Array(8 * x.rows).map((_, at) => y[at >> 3] + x.data[at] ** 2);
      return () => fitLinear(x, { data, rows: x.rows, cols: 8 }, options);
    }),
    multiplyAdds: (rows, cols) => gram(rows, cols + 7),
    bytes: (rows, cols) => 8 * rows * (cols + 8),
  },
  fitting('fitLinear, missing values', ({ x, y, options }) => {
    const gappy = y.map((value, row) => (row % 50 ? value : Number.NaN));
    return () => fitLinear(x, gappy, { ...options, missing: 'drop' });
  }),
  fitting('fitLinear, number[][]', (sample) => {
    const rows = rowsOf(sample);
    return () => fitLinear(rows, sample.y, sample.options);
  }),
  byName('objects', objectsOf, [200_000, 12]),
  byName('columns', columnsOf),
  byName('Arrow', (sample) => tableFromArrays(columnsOf(sample), { maxBatchRows: 65_536 })),
  byName('200 levels of a category', withCategory, [200_000, 4]),
  {
    name: 'predict, 200 levels of a category',
    shape: [200_000, 4],
    multiplyAdds: (rows, cols) => rows * cols,
    async prepare(sample) {
      const table = withCategory(sample);
      const model = await fitLinear(table, { ...sample.options, target: 'y' });
      return () => model.predict(table, sample.options);
    },
  },
  fitting('fitLinear, stream', (sample) => () => fitLinear(batchesOf(sample, 10_000), sample.options)),
  fitting(
    'fitLinear, stream of single rows',
    (sample) => () => fitLinear(batchesOf(sample, 1), sample.options),
    [100_000, 12],
  ),
  fitting(
    'fitPca, stream',
    (sample) => () => fitPca(() => Array.from(batchesOf(sample, 10_000)(), ({ x }) => x), sample.options),
  ),
  fitting('fitLinear, resident', async ({ x, y, options }) => {
    const [residentX, residentY] = [
      await upload(x, { backend: options.backend }),
      await upload(y, { backend: options.backend }),
    ];
    return () => fitLinear(residentX, residentY, options);
  }),
  fitting(
    'fitLinear, resident, degree 9',
    async (sample) => {
      const table = await upload(columnsOf(sample), { backend: sample.options.backend });
      return () => fitLinear(table, { ...sample.options, target: 'y', basis: polynomial({ degree: 9 }) });
    },
    [2_000_000, 1],
  ),
  fitting('accumulate and mergeMoments', ({ x, y, options }) => async () => {
    const part = await accumulate(x, y, options);
    return mergeMoments([part, part]);
  }),
  {
    ...fitting('predict', async ({ x, y, options }) => {
      const model = await fitLinear(x, y, options);
      return () => model.predict(x, options);
    }),
    multiplyAdds: (rows, cols) => rows * cols,
  },
  {
    ...fitting('predictBatches', async (sample) => {
      const model = await fitLinear(sample.x, sample.y, sample.options);
      return async () => {
        for await (const _ of predictBatches(model, batchesOf(sample, 10_000), sample.options));
      };
    }),
    multiplyAdds: (rows, cols) => rows * cols,
  },
];
