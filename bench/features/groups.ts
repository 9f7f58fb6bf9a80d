import {
  accumulate,
  type FitPcaOptions,
  fitGroups,
  fitPca,
  fitPcr,
  fitRolling,
  type GroupedFits,
  type Matrix,
  predictIntervals,
  residuals,
  solvePcr,
} from '../../src/index.ts';
import type { Feature, Sample } from './feature.ts';

const COMPONENTS = 4;
const gram = (rows: number, cols: number) => (rows * cols * cols) / 2;
const scores = (rows: number, cols: number) => rows * cols * COMPONENTS;

/** Columns whose scales fall, so that the leading components stand apart. */
function decaying({ data, rows, cols }: Matrix<Float64Array>): Matrix<Float64Array> {
  return { data: data.map((value, at) => value * (0.1 + 0.7 ** (at % cols))), rows, cols };
}

function pcaFit(solver: FitPcaOptions['solver'], shape: Feature['shape']): Feature {
  return {
    name: `fitPca, ${solver}`,
    shape,
    // An iterative solver needs at least a few passes of two products each.
    multiplyAdds: solver === 'covariance' ? gram : (rows, cols) => 8 * scores(rows, cols),
    prepare({ x, options }) {
      const input = decaying(x);
      return () => fitPca(input, { ...options, solver, components: COMPONENTS });
    },
  };
}

function pcaMethod(method: 'transform' | 'inverseTransform' | 'reconstructionError', products = 1): Feature {
  return {
    name: `pca.${method}`,
    shape: [200_000, 32],
    multiplyAdds: (rows, cols) => products * scores(rows, cols),
    bytes: (rows, cols) => 8 * rows * (method === 'inverseTransform' ? COMPONENTS : cols),
    async prepare({ x, options }) {
      const rows = decaying(x);
      const pca = await fitPca(rows, { ...options, components: COMPONENTS });
      const input = method === 'inverseTransform' ? await pca.transform(rows) : rows;
      return () => pca[method](input, options);
    },
  };
}

/** The groups' rows are interleaved, which is the slowest order to gather. */
function keysOf({ x }: Sample, groupRows: number): Int32Array {
  return Int32Array.from({ length: x.rows }, (_, row) => row % Math.ceil(x.rows / groupRows));
}

function groupFit(groupRows: number, shape: Feature['shape']): Feature {
  return {
    name: `fitGroups, ${groupRows} rows a group`,
    shape,
    multiplyAdds: gram,
    prepare(sample) {
      const groupBy = keysOf(sample, groupRows);
      return () => fitGroups(sample.x, sample.y, { ...sample.options, groupBy });
    },
  };
}

function groupInference(
  name: string,
  call: (fits: GroupedFits, sample: Sample, options: { groupBy: Int32Array }) => unknown,
): Feature {
  return {
    name: `${name} by key, 100 rows a group`,
    shape: [100_000, 4],
    multiplyAdds: gram,
    async prepare(sample) {
      const options = { ...sample.options, groupBy: keysOf(sample, 100) };
      const fits = await fitGroups(sample.x, sample.y, options);
      return () => call(fits, sample, options);
    },
  };
}

export const groupsFeatures: Feature[] = [
  pcaFit('covariance', [200_000, 64]),
  pcaFit('subspace', [2000, 2000]),
  pcaFit('gradient', [20_000, 32]),
  pcaMethod('transform'),
  pcaMethod('inverseTransform'),
  pcaMethod('reconstructionError', 2),
  {
    name: 'fitPcr',
    shape: [200_000, 32],
    multiplyAdds: gram,
    prepare({ x, y, options }) {
      const input = decaying(x);
      return () => fitPcr(input, y, { ...options, components: COMPONENTS });
    },
  },
  {
    name: 'solvePcr',
    shape: [2000, 128],
    multiplyAdds: (_, cols) => 4 * cols ** 3,
    bytes: () => 0,
    async prepare({ x, y, options }) {
      const moments = await accumulate(decaying(x), y, options);
      return () => solvePcr(moments, { components: COMPONENTS });
    },
  },
  groupFit(20, [200_000, 4]),
  groupFit(1000, [1_000_000, 8]),
  {
    name: 'fitGroups, a stream of 1,000 groups',
    shape: [1_000_000, 4],
    multiplyAdds: gram,
    prepare(sample) {
      const { x, y, options } = sample;
      const column = (j: number) => y.map((_, row) => x.data[row * x.cols + j]);
      const columns = Object.fromEntries(Array.from({ length: x.cols }, (_, j) => [`x${j}`, column(j)]));
      const table = { ...columns, y, key: keysOf(sample, 1000) };
      return () => fitGroups(() => [table], { ...options, target: 'y', groupBy: 'key' });
    },
  },
  {
    name: 'fitRolling, 250 rows a window',
    shape: [500_000, 4],
    multiplyAdds: (rows, cols) => 2 * gram(rows, cols) + (rows * cols ** 3) / 6,
    prepare:
      ({ x, y, options }) =>
      () =>
        fitRolling(x, y, { ...options, window: 250 }),
  },
  groupInference('residuals', (fits, { x, y }, options) => residuals(fits, x, y, options)),
  groupInference('predictIntervals', (fits, { x }, options) => predictIntervals(fits, x, options)),
  {
    name: 'predict by key, 20 rows a group',
    shape: [200_000, 4],
    multiplyAdds: (rows, cols) => rows * cols,
    async prepare(sample) {
      const options = { ...sample.options, groupBy: keysOf(sample, 20) };
      const fits = await fitGroups(sample.x, sample.y, options);
      return () => fits.predict(sample.x, options);
    },
  },
];
