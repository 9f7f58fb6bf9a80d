// The device decodes, checks and measures the caller's own bytes.
import { expect } from 'chai';
import { accumulate, fitLinear, type Matrix, polynomial, upload } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range, toMatrix } from '../support/arrays.ts';
import { expectDigits, expectError, expectNoFallback } from '../support/expect.ts';
import { expectLinearContract } from '../support/linear.ts';
import { randomProblem } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import { trafficOf, withBindingsOf } from '../support/traffic.ts';

type Values = Matrix['data'];

/** Each type's extremes, and for floats a subnormal number and both zeros. */
const SAMPLES: Values[] = [
  Float64Array.of(1e100, -3e99, 5e-324, 0, -0, 1 / 3),
  Float32Array.of(3e-38, -2e-38, 1e-45, 0, -0, 1e-40),
  Int32Array.of(2 ** 31 - 1, -(2 ** 31), 0, -1, 1, 77),
  Uint32Array.of(2 ** 32 - 1, 2 ** 31, 0, 1, 2, 77),
  Int16Array.of(32767, -32768, 0, -1, 1, 77),
  Uint16Array.of(65535, 32768, 0, 1, 2, 77),
  Int8Array.of(127, -128, 0, -1, 1, 77),
  Uint8Array.of(255, 128, 0, 1, 2, 77),
  Uint8ClampedArray.of(255, 128, 0, 1, 2, 77),
  BigInt64Array.of(2n ** 63n - 1n, -(2n ** 63n), 0n, -1n, 1n, 77n),
  BigUint64Array.of(2n ** 64n - 1n, 2n ** 63n, 0n, 1n, 2n, 77n),
];
// Chromium and Deno have this type, and Node 20 does not.
const { Float16Array } = globalThis as unknown as { Float16Array?: Float32ArrayConstructor };
if (Float16Array) SAMPLES.push(Float16Array.of(2e-4, -1e-4, 6e-8, 0, -0, 3e-5));

const ROWS = 1001;

/** `length` of the samples in a scrambled order, as a view that starts one value into its buffer. */
function scrambled(samples: Values, length: number): Values {
  const random = new Random(SAMPLES.indexOf(samples) + 1);
  const values = new (samples.constructor as Float64ArrayConstructor)(length + 1).subarray(1);
  for (let at = 0; at < length; at++) values[at] = samples[random.integer(samples.length)] as number;
  return values;
}

function meanAndVariance(column: number[]): number[] {
  const mean = column.reduce((sum, value) => sum + value) / column.length;
  return [mean, column.reduce((sum, value) => sum + (value - mean) ** 2, 0) / column.length];
}

export const rawRowCases: Case[] = [
  {
    name: 'arrays of every type go up as they lie, by row and by column, over several segments',
    async run(context) {
      const device = context.device as GPUDevice;
      const check = async (x: object, columns: number[][], bytes: number) => {
        const sum = () => accumulate(x as Matrix, { ...context.options, weights: new Uint8Array(ROWS).fill(3) });
        const [{ sent }, moments] = await trafficOf(device, () => withBindingsOf(device, 2 ** 14, sum));
        expectNoFallback(context, moments.diagnostics);
        expect(sent - bytes - ROWS, 'bytes beyond the input').to.be.within(
          0,
          150 * columns.length * moments.diagnostics.passes + 200,
        );
        columns.forEach((column, j) => {
          const found = [moments.mean.hi[j], moments.covariance.hi[j * (columns.length + 1)]];
          const [mean, variance] = meanAndVariance(column);
          expect((found[0] - mean) / Math.sqrt(variance), `mean ${j}`).to.be.closeTo(0, 1e-8);
          expectDigits(found[1], variance, 8);
        });
      };
      const numbers = (values: Values) => Array.from(values as Float64Array, Number);
      const columns = SAMPLES.map((samples) => scrambled(samples, ROWS));
      const bytes = columns.reduce((sum, column) => sum + column.byteLength, 0);
      await check(Object.fromEntries(columns.map((column, j) => [`c${j}`, column])), columns.map(numbers), bytes);
      for (const samples of SAMPLES) {
        const data = scrambled(samples, 3 * ROWS);
        const byColumn = range(3, (j) => numbers(data).filter((_, at) => at % 3 === j));
        await check({ data, rows: ROWS, cols: 3 }, byColumn, data.byteLength);
      }
    },
  },
  {
    name: 'a 64-bit integer counts as the nearest float64, with ties to even',
    async run({ options }) {
      // Float64 values lie 256 apart here, so these are 0, 0, 256, 512 and 512 past 2⁶⁰.
      const x = BigInt64Array.of(1n, 128n, 129n, 384n, 511n).map((past) => 2n ** 60n + past);
      const { mean } = await accumulate({ x }, options);
      expect(mean.hi[0] - 2 ** 60 + mean.lo[0]).to.be.closeTo(256, 1e-6);
    },
  },
  {
    name: 'a bad value in a late segment is named, unless its row has no weight or may be dropped',
    run: (context) =>
      withBindingsOf(context.device, 2 ** 13, async () => {
        const { options } = context;
        const problem = randomProblem(ROWS, 3);
        const [x, y] = [toMatrix(problem.x), Float32Array.from(problem.y)];
        const weights = new Float32Array(ROWS).fill(1).fill(0, 400, 401);
        [x.data[3 * 400], x.data[3 * 700 + 2], y[900]] = [Number.POSITIVE_INFINITY, Number.NaN, Number.NaN];
        await expectError(
          () => fitLinear(x, y, { ...options, missing: 'drop' }),
          'NON_FINITE',
          'x[400][0]',
          'Infinity',
        );
        await expectError(() => fitLinear(x, y, { ...options, weights }), 'NON_FINITE', 'x[700][2]', 'NaN');
        const model = await fitLinear(x, y, { ...options, weights, missing: 'drop' });
        expectNoFallback(context, model.diagnostics);
        expect([model.count, model.diagnostics.droppedRows]).to.deep.equal([ROWS - 3, 2]);
        const kept = <Row>(rows: Row[]) => rows.filter((_, k) => ![400, 700, 900].includes(k));
        await expectLinearContract(context, { x: kept(problem.x), y: kept(Array.from(y)) }, model);
      }),
  },
  {
    name: "upload finds each column's range to its last bit",
    run: ({ device, options }) =>
      withBindingsOf(device, 2 ** 12, async () => {
        // The extremes differ from other values only in their low words, and lie in other segments than those.
        const a = Float64Array.from(range(ROWS, (k) => 1 + ((k * 37 + 500) % ROWS) * 2 ** -40));
        const table = { a, b: a.map((value) => -value), c: Int16Array.from(a, (_, k) => (k % 50) - 20) };
        const data = await upload(table, options);
        const { basis } = await accumulate(data, { backend: 'cpu', basis: polynomial({ degree: 1 }) });
        data.dispose();
        const top = 1 + (ROWS - 1) * 2 ** -40;
        expect((basis as { ranges?: unknown }).ranges).to.deep.equal([
          [1, top],
          [-top, -1],
          [-20, 29],
        ]);
      }),
  },
];
