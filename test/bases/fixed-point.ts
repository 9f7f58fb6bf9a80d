// The blocks that the GPU writes, value by value, against the exact functions and the bounds that their source gives.

import { expect } from 'chai';
import { type Basis, bspline, fourier, gaussian, join, polynomial, randomFourier, sigmoid, upload } from 'gramian';
import { type Design, hasUnits, plainDesign } from '../../src/backend/design.ts';
import { designOf } from '../../src/backend/placement.ts';
import { survey } from '../../src/backend/survey.ts';
import { CallRows } from '../../src/backend/webgpu/call-rows.ts';
import { unitOf } from '../../src/backend/webgpu/columns.ts';
import { gpuContext } from '../../src/backend/webgpu/device.ts';
import type { Words } from '../../src/backend/webgpu/fixed-point.ts';
import { FixedPointSource } from '../../src/backend/webgpu/source.ts';
import { inSession } from '../../src/backend/webgpu/webgpu.ts';
import { finish } from '../../src/base/steps.ts';
import { Job } from '../../src/job/job.ts';
import { toDataset } from '../../src/rows/dataset.ts';
import { toTable } from '../../src/rows/table.ts';
import type { Case, Context } from '../contract/case.ts';
import { placedFunctions } from '../oracle/placed-design.ts';
import { div, mul, ONE, type Real, real, toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';
import { indicator, sample, timestamp, unit } from './support.ts';

const wider = (value: number) => 3 * value - 1;
const TENTHS = range(8, (k) => k * 0.1);
const UNEVEN = [-1, 1e-9, 2e-9, 1e-4, 0.3, 0.3000001, 1];

/** The Chebyshev products of `size` factors, from input `from` on. `series[j][k]` is Tₖ of input j. */
function chebyshevProducts(series: Real[][], size: number, from: number, most: number): Real[] {
  if (size === 0) return [ONE];
  if (from === series.length) return [];
  const top = Math.min(size, most);
  return range(top + 1, (k) => top - k).flatMap((power) =>
    chebyshevProducts(series, size - power, from + 1, most).map((rest) => mul(series[from][power], rest)),
  );
}

/** The columns of Z, in which a polynomial's are Chebyshev polynomials on its ranges. */
function exactColumns(basis: Basis, x: Real[]): Real[] {
  if (basis.kind === 'join')
    return basis.parts.flatMap(({ basis: own, inputs = [] }) =>
      exactColumns(
        own,
        inputs.map((input) => x[input]),
      ),
    );
  if (basis.kind !== 'polynomial') return placedFunctions(basis)(x);
  const series = (basis.ranges ?? []).map(([least, greatest], j) => {
    const center = least / 2 + greatest / 2;
    const u = div(x[j] - real(center), real(Math.max(greatest - center, center - least)));
    const values = [ONE, u];
    for (let k = 2; k <= basis.degree; k++) values.push(2n * mul(u, values[k - 1]) - values[k - 2]);
    return values;
  });
  const most = basis.interactionsOnly ? 1 : basis.degree;
  return range(basis.degree, (k) => chebyshevProducts(series, k + 1, 0, most)).flat();
}

/** Z in its own units, read in blocks of up to 13 rows. */
async function readBlocks({ device }: Context, design: Design, words: Words) {
  const [call, job] = [new CallRows(), new Job({})];
  const context = await gpuContext(device);
  return call.keptFor(() =>
    inSession(context, async (session) => {
      const source = await FixedPointSource.open(session, call, design, { words, mostRows: 13 });
      expect(call.evaluated.has(design.data), 'the host evaluates the basis').to.equal(false);
      const z: { hi: number; lo: number }[][] = [];
      for await (const { z: buffer, rows, peaks } of source.blocks(job)) {
        const { buffer: allPeaks, offset = 0 } = peaks as GPUBufferBinding;
        const size = rows * source.stride * 16;
        await session.readAll(
          [
            { buffer, size },
            { buffer: allPeaks, size: offset + 4 * design.width },
          ],
          (data) => {
            const units = Array.from(new Uint32Array(data, size + offset), (peak) => 2 ** unitOf(peak));
            for (let row = 0; row < rows; row++) {
              const values = new Int32Array(data, row * source.stride * 16);
              const low = (j: number) => (words - 1) * values[j * words + words - 1] * 2 ** -30;
              z.push(units.map((unit, j) => ({ hi: values[j * words] * unit, lo: low(j) * unit })));
            }
          },
        );
      }
      return { z, ...(await source.finish(session.zeros(4), () => {}, job)) };
    }),
  );
}

interface Problem {
  basis: Basis;
  x: number[][];
  /** The rows that the basis is placed on, if not all. */
  placedOn?: number;
  /** No bound may be looser than this share of its column's peak, or of a function's range. */
  tight?: number;
}

/** Each knot, and the floats on either side of it. */
const around = (knots: number[]) =>
  knots.flatMap((knot) => [-1, 0, 1].map((side) => [knot + side * (Math.abs(knot) * 2 ** -52 || 1e-200)]));

const problems: Record<string, () => Problem> = {
  'a quartic in three inputs': () => ({ ...sample(17, timestamp, wider, unit), basis: polynomial({ degree: 4 }) }),
  'interactions of five inputs': () => ({
    ...sample(5, unit, wider, unit, timestamp, unit),
    basis: polynomial({ degree: 3, interactionsOnly: true }),
  }),
  'a quintic ever farther past its ranges': () => ({
    x: range(29, (k) => [Math.sin(k) * (k < 13 ? 1 : k / 11), Math.cos(k)]),
    basis: polynomial({ degree: 5 }),
    placedOn: 13,
    tight: 1e-9,
  }),
  'steps at, and one float from, their knots': () => ({
    x: [...around(TENTHS), [0.3], [-1e300], [1e300]],
    basis: bspline({ knots: TENTHS, degree: 0, complete: true }),
  }),
  'cubic splines on knots whose gaps differ a billionfold': () => ({
    x: [...around(UNEVEN), [1.3e-9], [5e-5], [0.30000004], [-0.5], [0.8], [-1e30], [1e30]],
    basis: bspline({ knots: UNEVEN }),
  }),
  'splines of degree 10 on those knots': () => ({
    x: [[1.3e-9], [5e-5], [0.1], [0.29], [0.30000004], [-0.5], [0.8], [-1.01], [1.01]],
    basis: bspline({ knots: UNEVEN, degree: 10, extrapolation: 'continue' }),
    tight: 1e-5,
  }),
  'splines of timestamps': () => ({ ...sample(31, timestamp), basis: bspline({ count: 21, degree: 2 }) }),
  ...Object.fromEntries(
    (['linear', 'continue'] as const).map((extrapolation) => [
      `splines with ${extrapolation} extrapolation`,
      () => ({
        x: range(27, (k) => [0.5 + (k / 13) * Math.sin(k)]),
        basis: bspline({ knots: [0.1, 0.3, 0.35, 0.5, 0.55, 0.7, 0.9], extrapolation }),
        tight: 1e-10,
      }),
    ]),
  ),
  'harmonics of timestamps a million periods apart': () => ({
    ...sample(15, timestamp),
    basis: fourier({ period: 2600.1, harmonics: 7 }),
    tight: 1e-9,
  }),
  'harmonics on both sides of 0': () => ({ ...sample(3, wider), basis: fourier({ period: 0.1, harmonics: 20 }) }),
  'a join of every kind': () => ({
    ...sample(15, timestamp, indicator, (value) => 1e-40 * value, wider),
    basis: join([
      { columns: [1, 2] },
      { columns: 0, basis: fourier({ period: 86_400_000 }) },
      { columns: [3, 0], basis: polynomial({ degree: 2 }) },
      { columns: [2, 3], basis: bspline({ count: 4 }) },
      { columns: 0 },
      { columns: [3, 1], basis: gaussian({ count: 3 }) },
      { columns: 2, basis: sigmoid({ count: 2 }) },
      { columns: [3, 1], basis: randomFourier({ count: 3, width: 1 }) },
    ]),
  }),
};

async function checkBlocks(context: Context, { basis, x, placedOn, tight = 1e-11 }: Problem): Promise<void> {
  const placed = finish(designOf(finish(toDataset({ x: toTable('x', x.slice(0, placedOn)) })), basis)).basis;
  const y = x.map((_, k) => k * k - 0.3);
  // Their roots are exact.
  const roots = x.map((_, k) => 1 - (k % 4) / 8);
  const exact = x.map((row, k) => [...exactColumns(placed, row.map(real)), real(y[k]), ONE]);
  const resident = await upload(x, context.options);
  for (const [input, words, weighted] of [
    [x, 2, false],
    [resident, 2, false],
    [x, 1, true],
    [resident, 2, true],
  ] as const) {
    const weights = weighted
      ? toTable(
          'weights',
          roots.map((root) => root * root),
        )
      : undefined;
    const design = survey(
      plainDesign(finish(toDataset({ x: toTable('x', input), y: toTable('y', y), weights })), placed),
      true,
    );
    const { z, unit: units, peak, energy, valueError } = await readBlocks(context, design, words);
    for (let j = 0; j < design.width; j++) {
      const label = `column ${j} of ${input === x ? 'uploaded' : 'resident'} rows, in ${words} words`;
      const wanted = exact.map((row, k) => mul(row[j] - real(design.shift[j]), real(weighted ? roots[k] : 1)));
      const misses = z.map((row, k) => Math.abs(toNumber(real(row[j].hi) + real(row[j].lo) - wanted[k])));
      const bound = valueError[j] / Math.sqrt(roots.reduce((sum, root) => sum + (weighted ? root * root : 1), 0));
      expect(Math.max(...misses), label).to.be.at.most(bound + (words === 1 ? 1 : 2 ** -30) * units[j]);
      const size = hasUnits(design, j) ? peak[j] : Math.max(peak[j], 0.5);
      expect(bound, `the bound of ${label}`).to.be.at.most(tight * size);
      const sizes = wanted.map((value) => Math.abs(toNumber(value)));
      expect(Math.max(...sizes), `the peak of ${label}`).to.be.at.most(peak[j] * (1 + 1e-12));
      const norm = Math.sqrt(energy[j]) * units[j];
      const excess = (norm - Math.hypot(...sizes)) / peak[j];
      expect(excess, `the norm of ${label}`).to.be.within(-1e-7, 1e-7);
    }
  }
  resident.dispose();
}

export const fixedPointCases = Object.entries(problems).map<Case>(([label, problem]) => ({
  name: `the GPU's values of ${label} are within their bounds`,
  backends: ['webgpu'],
  run: (context) => checkBlocks(context, problem()),
}));
