import { expect } from 'chai';
import { accumulate, fitLinear, fitRidgeCV } from 'gramian';
import type { GramSums } from '../../src/backend/backend.ts';
import { levelMethod } from '../../src/backend/cpu/methods/by-level.ts';
import { designOf } from '../../src/backend/placement.ts';
import { survey } from '../../src/backend/survey.ts';
import { finish } from '../../src/base/steps.ts';
import { Job } from '../../src/job/job.ts';
import { readRowsOfCall } from '../../src/rows/call.ts';
import type { Case } from '../contract/case.ts';
import { mul, ONE, real, toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError, expectWithin } from '../support/expect.ts';
import { expectLinearContract } from '../support/linear.ts';
import { Random } from '../support/random.ts';

const [SHOPS, REGIONS] = [36, 4];
const named = (kind: string, level: number) => `${kind} ${String.fromCharCode(0x3b1 + level)}x${level}`;
const categories = { shop: range(SHOPS, (k) => named('shop', k)), region: range(REGIONS, (k) => named('region', k)) };
const features = ['time', 'shop', 'size', 'region'];
const columns = { features, categories, target: 'y', weights: 'w', missing: 'drop' } as const;

function sales(rows: number, regionOf = (_shop: number, random: Random) => random.integer(REGIONS)) {
  const random = new Random(rows);
  return range(rows, (row) => {
    const shop = row < SHOPS ? row : random.integer(SHOPS);
    const [region, size] = [regionOf(shop, random), random.normal()];
    const y = Math.sin(shop) + region + size + 0.1 * random.normal();
    const time = 1.7e12 + random.uniform(0, 1e6);
    return { time, shop: categories.shop[shop], size, region: categories.region[region], y, w: random.uniform(0.1, 3) };
  });
}
type Sale = ReturnType<typeof sales>[number];

const indicators = (levels: string[], level: string) => levels.slice(1).map((each) => Number(each === level));
const expand = ({ time, shop, size, region }: Sale) => [
  time,
  ...indicators(categories.shop, shop),
  size,
  ...indicators(categories.region, region),
];
const problemOf = (rows: Sale[]) => ({
  x: rows.map(expand),
  y: rows.map(({ y }) => y),
  weights: rows.map(({ w }) => w),
});

/** Rows that do not count, each for another reason. */
const spoiled = (row: Sale) =>
  [{ shop: null }, { region: '' }, { size: Number.NaN }, { y: null }, { w: 0 }].map((gap) => ({ ...row, ...gap }));

/** The Frobenius norm of the sums' errors, in units of their noise. It bounds the norm that `Noise` speaks of. */
async function errorOverNoise(rows: Sale[], copies: number, slices: 0 | 1 | 2, weighted: boolean): Promise<number> {
  const table = [...spoiled(rows[0]), ...range(copies * rows.length, (i) => rows[i % rows.length])];
  const options = { ...columns, weights: weighted ? 'w' : undefined };
  const data = finish(
    readRowsOfCall(
      { caller: 'test', target: 'required' },
      table.slice(0, 4).concat(table.slice(weighted ? 4 : 5)),
      undefined,
      options,
    ),
  );
  const design = survey(finish(designOf(data)), false);
  expect(levelMethod(slices).suits(design)).to.equal(true);
  const { count, shift, sums, noise } = (await levelMethod(slices).run(design, new Job({}))) as GramSums;
  expect(count).to.equal(copies * rows.length);
  const z = rows.map((row) => [...expand(row), row.y, 1].map((value, j) => real(value) - real(shift[j])));
  const weights = rows.map(({ w }) => BigInt(copies) * (weighted ? real(w * data.weightScale) : ONE));
  let squares = 0;
  for (let i = 0, { width } = design; i < width; i++) {
    for (let j = 0; j <= i; j++) {
      const exact = z.reduce(
        (sum, row, n) => (row[i] && row[j] ? sum + mul(weights[n], mul(row[i], row[j])) : sum),
        0n,
      );
      const error = toNumber(real(sums.hi[i * width + j]) + real(sums.lo[i * width + j]) - exact);
      if (error) squares += 2 * (error / (noise.products[i] * noise.products[j])) ** 2;
    }
  }
  return Math.sqrt(squares);
}

const cases: Case[] = [
  {
    name: 'are within their noise of the exact sums on every rung, over many equal rows',
    async run() {
      for (const slices of [0, 1, 2] as const)
        for (const weighted of [false, true])
          expect(await errorOverNoise(sales(90), 200, slices, weighted)).to.be.below(1);
    },
  },
  {
    name: 'meet the contract with weights and dropped rows, in memory and as a stream',
    async run(context) {
      const rows = sales(3000);
      const table = [...rows.slice(0, 99), ...spoiled(rows[0]), ...rows.slice(99)];
      const model = await fitLinear(table, { ...context.options, ...columns });
      expect(model.diagnostics).to.include({ precision: 'f64', passes: 1, droppedRows: 4 });
      await expectLinearContract(context, problemOf(rows), model);
      // Many copies have the same solution, and fill more than one chunk.
      const streamed = await fitLinear(() => range(25, () => table), { ...context.options, ...columns });
      expect(streamed.diagnostics.droppedRows).to.equal(100);
      expectClose(streamed.coefficients, model.coefficients);
    },
  },
  {
    name: 'find the rank of nested categories',
    async run(context) {
      const rows = sales(3000, (shop) => shop % REGIONS);
      const model = await fitLinear(rows, { ...context.options, ...columns });
      expect(model.diagnostics.dependentColumns).to.have.length(REGIONS - 1);
      await expectLinearContract(context, problemOf(rows), model);
    },
  },
  {
    name: 'take a level that every row has, or none, for a constant',
    async run({ options }) {
      const { mean, covariance } = await accumulate(
        sales(200, () => 2),
        { ...options, ...columns },
      );
      const regions = range(REGIONS - 1, (k) => SHOPS + 1 + k);
      expect(regions.map((j) => mean.hi[j])).to.deep.equal([0, 1, 0]);
      expect(regions.map((j) => covariance.hi[j * (mean.hi.length + 1)])).to.deep.equal([0, 0, 0]);
    },
  },
  {
    name: 'give the folds of a cross-validation what the indicators give',
    async run({ options }) {
      const rows = sales(3000);
      const { x, y, weights } = problemOf(rows);
      const settings = { ...options, folds: 3, alphas: [0.1, 10, 1000] };
      const byLevel = await fitRidgeCV(rows, { ...settings, ...columns });
      const plain = await fitRidgeCV(x, y, { ...settings, weights });
      expectClose(byLevel.meanSquaredErrors, plain.meanSquaredErrors);
    },
  },
  {
    name: 'give predictions that match the indicators, and name the column of a missing level',
    async run({ options }) {
      const rows = sales(3000);
      const model = await fitLinear(rows, { ...options, ...columns });
      const byIndicators = await model.predict(rows.map(expand), options);
      const onDiagnostics = (diagnostics: object) => expect(diagnostics).to.include({ precision: 'f64', passes: 1 });
      expectWithin(await model.predict(rows, { ...options, onDiagnostics }), byIndicators, 1e-12);
      rows[2500].region = '';
      const error = await expectError(() => model.predict(rows, options), 'NON_FINITE');
      expect(error).to.include({ row: 2500, column: SHOPS + 1 });
      expect(error.message).to.include('"region"');
    },
  },
  {
    name: 'name the row and the column of a bad value',
    async run({ options }) {
      const rows = sales(3000);
      rows[2500].size = Number.POSITIVE_INFINITY;
      const error = await expectError(() => fitLinear(rows, { ...options, ...columns }), 'NON_FINITE');
      expect(error).to.include({ row: 2500, column: SHOPS });
      expect(error.message).to.include('"size"');
    },
  },
];

export const levelCases = cases.map((each): Case => ({ ...each, backends: ['cpu'] }));
