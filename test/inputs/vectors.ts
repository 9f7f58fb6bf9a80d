import { expect } from 'chai';
import {
  accumulate,
  bspline,
  fitGroups,
  fitLinear,
  fitPca,
  join,
  polynomial,
  residuals,
  summarize,
  upload,
} from 'gramian';
import { randomSource } from '../../src/base/numbers.ts';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError, expectWithin } from '../support/expect.ts';
import { reloaded, termsOf } from '../support/linear.ts';

const target = 'y';
const ROWS = 24;
export const VECTORS = range(ROWS, (k) => [k % 5, ((k * k) % 7) / 2, -(k % 3)]);
export const TERMS = [1, 2, 3, 4];
export const Y = VECTORS.map(([a, b, c]) => 1 + 2 * a + 3 * b + 4 * c);
const FLAT = Float32Array.from(VECTORS.flat());
/** The float16 bits of 0, 0.5, 1, … 4. */
const HALVES = [0, 0x3800, 0x3c00, 0x3e00, 0x4000, 0x4100, 0x4200, 0x4300, 0x4400];
const BITS = Uint16Array.from(FLAT, (value) => HALVES[2 * Math.abs(value)] | (value < 0 ? 0x8000 : 0));

/** As ONNX Runtime's, whose values lie behind a getter. */
class Tensor {
  readonly dims = [ROWS, 3];
  get data() {
    return FLAT;
  }
}

const FORMS = {
  'typed arrays': VECTORS.map((vector) => Float32Array.from(vector)),
  'a tensor with dims': new Tensor(),
  'a tensor with a shape': { data: FLAT, shape: [ROWS, 3] },
  'a float16 tensor': { data: BITS, dims: [ROWS, 3], type: 'float16' },
  "a float16 tensor with NumPy's name for that": { data: BITS, shape: [ROWS, 3], dtype: '<f2' },
  'a tensor for each row': VECTORS.map((data) => ({ data: Float32Array.from(data), dims: [1, 3] })),
  'a Matrix': { data: FLAT, rows: ROWS, cols: 3 },
};

/** With 5 more for kind b, and 6 for each unit of z. */
const MIXED = VECTORS.map((v, k) => ({
  z: k % 2,
  v,
  kind: k < 9 ? 'b' : 'a',
  y: Y[k] + 6 * (k % 2) + (k < 9 ? 5 : 0),
}));
const MIXED_TERMS = [1, 6, 2, 3, 4, 5];

export const vectorCases: Case[] = [
  {
    name: 'every form of vectors serves as x, and as a column of a table',
    async run({ options }) {
      for (const [form, v] of Object.entries(FORMS)) {
        expectClose(termsOf(await fitLinear(v, Y, options)), TERMS, 1e-6, form);
        const model = await fitLinear({ v, y: Y }, { ...options, target });
        expect(model.featureNames).to.deep.equal(['v[0]', 'v[1]', 'v[2]']);
        for (const x of [{ v }, v]) expectClose(await model.predict(x, options), Y, 1e-6, form);
      }
    },
  },
  {
    name: 'a vector stands beside other columns, in memory, resident, in a stream and in groups',
    async run({ options }) {
      const resident = await upload(MIXED, options);
      for (const rows of [MIXED, resident, () => MIXED.map((row) => [row])]) {
        const model = reloaded(await fitLinear(rows, { ...options, target }));
        expect(model.featureNames).to.deep.equal(['z', 'v[0]', 'v[1]', 'v[2]', 'kind=b']);
        expectClose(termsOf(model), MIXED_TERMS);
        expectClose(await model.predict([{ kind: 'b', v: [1, 1, 1], z: 1 }], options), [21]);
        expectWithin(await residuals(model, rows, options), Array(ROWS).fill(0), 1e-4);
      }
      resident.dispose();
      const fits = await fitGroups(MIXED, { ...options, target, groupBy: 'kind' });
      expectClose(
        await fits.predict(MIXED),
        MIXED.map((row) => row.y),
      );
    },
  },
  {
    name: 'a vector stands beside a category of many levels, and takes a basis',
    backends: ['cpu'],
    async run() {
      const rows = range(720, (k) => ({ v: VECTORS[k % ROWS], kind: `k${100 + (k % 61)}`, y: Y[k % ROWS] + (k % 61) }));
      const model = await fitLinear(rows, { target });
      expectClose(termsOf(model), [...TERMS, ...range(60, (k) => k + 1)]);
      expectClose(
        await model.predict(rows),
        rows.map((row) => row.y),
      );
      const squares = VECTORS.map((v) => ({ v, y: v[0] ** 2 + v[1] }));
      const spline = bspline({ count: 3, degree: 2, domain: [-2, 4] });
      for (const basis of [polynomial({ degree: 2 }), spline, join([{ columns: 'v', basis: spline }])]) {
        const curved = await fitLinear(squares, { target, basis });
        const again = await fitLinear(squares, { target, basis: curved.basis });
        expect(again.featureNames).to.deep.equal(curved.featureNames).and.to.have.lengthOf(9);
        expectClose(await again.predict([{ v: [3, 1, -1] }]), [10]);
      }
    },
  },
  {
    name: 'vectors are targets as y or as a column, in memory and in a stream that starts without them',
    async run({ options }) {
      const rows = MIXED.map(({ z }) => ({ z, to: Float32Array.of(2 * z, 1 - z), also: 3 * z }));
      const y = rows.map(({ to }) => to);
      expectClose((await fitLinear(MIXED, y, { ...options, features: ['z'] })).coefficients.data, [2, -1], 1e-6);
      const both = { ...options, target: ['to', 'also'] };
      const model = await fitLinear(rows, both);
      expectClose(model.coefficients.data, [2, -1, 3], 1e-6);
      expect(summarize(model).map((each) => each.target)).to.deep.equal(['to[0]', 'to[1]', 'also']);
      expectWithin((await residuals(model, rows, options)).data, new Float64Array(3 * ROWS), 1e-6);
      const late = () => [[{ z: 7, to: null, also: 0 }], rows].values();
      expectClose((await fitLinear(late, { ...both, missing: 'drop' })).coefficients.data, [2, -1, 3], 1e-6);
      await expectError(() => fitLinear(late, both), 'NON_FINITE', 'Row 0 of column "to"');
    },
  },
  {
    name: 'of many ragged vectors, the first is named',
    async run({ options }) {
      const v = range(3000, (k) => (k < 1001 ? [k, k % 3] : [k]));
      await expectError(() => fitPca({ v }, options), 'SHAPE', 'Row 1001 of column "v" has 1 values');
    },
  },
  {
    name: 'float32 rows of any width give the fit of the same values in float64',
    backends: ['cpu'],
    async run() {
      const random = randomSource(1);
      for (const cols of [1, 7, 130]) {
        const rows = Math.ceil(70_001 / cols);
        const data = new Float32Array(rows * cols).map(random);
        const y = new Float32Array(rows).map((_, k) => data[k * cols] + random());
        const options = { backend: 'cpu', tolerance: 1e-10 } as const;
        const expected = await fitLinear({ data: Float64Array.from(data), rows, cols }, Float64Array.from(y), options);
        expectClose(termsOf(await fitLinear({ data, rows, cols }, y, options)), termsOf(expected), 1e-14);
        data[data.length - 1] = Number.NaN;
        await expectError(
          () => fitLinear({ data, rows, cols }, y, options),
          'NON_FINITE',
          `[${rows - 1}][${cols - 1}]`,
        );
      }
    },
  },
  {
    name: 'a PCA takes a column of vectors',
    async run({ options }) {
      const rows = range(5, (k) => ({ id: `r${k}`, embedding: Float32Array.of(3 * (k - 2), -4 * (k - 2)) }));
      for (const table of [rows, () => [rows.slice(0, 2), rows.slice(2)]]) {
        const pca = await fitPca(table, { ...options, features: ['embedding'], components: 1 });
        expectClose(pca.explainedVariance, [62.5]);
        expectClose((await pca.transform([{ embedding: [-6, 8] }], options)).data, [10]);
      }
    },
  },
  {
    name: 'a ragged or null vector is named by its row, and a null one can be dropped',
    backends: ['cpu'],
    async run() {
      const withCell = (row: number, v: unknown) => MIXED.map((each, k) => (k === row ? { ...each, v } : each));
      for (const form of [(rows: object[]) => rows, (rows: object[]) => () => rows.map((row) => [row])]) {
        const fitted = (row: number, v: unknown, missing?: 'drop') =>
          fitLinear(form(withCell(row, v)), { target, missing });
        await expectError(() => fitted(7, [1, 2]), 'SHAPE', 'Row 7 of column "v" has 2 values');
        await expectError(() => fitted(7, 5), 'SHAPE', 'Row 7 of column "v" is 5');
        await expectError(() => fitted(7, [1, 'two', 3]), 'NOT_NUMERIC', 'Row 7 of column "v"');
        for (const row of [0, 7]) {
          await expectError(() => fitted(row, null), 'NON_FINITE', `Row ${row} of column "v"`);
          const model = await fitted(row, null, 'drop');
          expectClose([...termsOf(model), model.diagnostics.droppedRows], [...MIXED_TERMS, 1]);
        }
      }
      const model = await fitLinear(MIXED, { target });
      await expectError(
        () => model.predict([{ z: 0, kind: 'a', v: [1, 2] }]),
        'SHAPE',
        'Row 0',
        '2 values',
        '3 are needed',
      );
      await expectError(() => fitPca([[1, 2], ...VECTORS]), 'SHAPE', 'has 3 values, but row 0 has 2');
    },
  },
  {
    name: 'a tensor that is no matrix of rows, or holds the bits of other floats, is refused',
    backends: ['cpu'],
    async run() {
      await expectError(() => fitPca({ data: FLAT, dims: [2, 12, 3] }), 'SHAPE', '[2, 12, 3]');
      await expectError(() => fitPca({ data: FLAT, dims: [ROWS, 2] }), 'SHAPE', '72 values');
      await expectError(() => fitPca({ data: FLAT, shape: [3, ROWS], stride: [1, 3] }), 'SHAPE', 'row by row');
      await expectError(() => fitPca({ data: FLAT, shape: [3, ROWS], order: 'F' } as never), 'SHAPE', 'row by row');
      for (const [data, type] of [
        [BITS, 'bfloat16'],
        [BITS, 'BF16'],
        [Uint8Array.from(BITS), 'float8e4m3fn'],
      ])
        await expectError(() => fitPca({ data, dims: [ROWS, 3], type } as never), 'SHAPE', `bits of "${type}"`);
      const table = { data: [1, 2, 3], shape: [2, 4, 6] };
      expectClose((await fitLinear(table, { target: 'shape' })).coefficients, [2]);
    },
  },
  {
    name: 'a stream of single vectors is ambiguous, and its error says how to pass rows',
    async run({ options }) {
      const vectors = FORMS['typed arrays'];
      const pcaOf = (batch: (v: Float32Array) => object) => fitPca(() => vectors.map(batch), options);
      await expectError(() => pcaOf((v) => v), 'AMBIGUOUS', '[values]', '{ x: values }');
      await expectError(() => pcaOf((v) => [...v]), 'AMBIGUOUS');
      await expectError(() => pcaOf((data) => ({ data, dims: [3] })), 'AMBIGUOUS');
      await expectError(() => pcaOf((embedding) => ({ embedding })), 'AMBIGUOUS', '[row]');
      await expectError(() => pcaOf((embedding) => ({ id: 1, embedding })), 'STREAM', '[row]');
      await expectError(() => accumulate(() => vectors, options), 'AMBIGUOUS');
      const shapeOf = ({ count, inputs }: { count: number; inputs: number }) => [count, inputs];
      expect(shapeOf(await pcaOf((v) => [v]))).to.deep.equal([ROWS, 3]);
      expect(shapeOf(await pcaOf((x) => ({ x })))).to.deep.equal([3 * ROWS, 1]);
    },
  },
];
