import { expect } from 'chai';
import {
  accumulate,
  type Basis,
  bspline,
  custom,
  fitLinear,
  fourier,
  gaussian,
  join,
  type LinearModel,
  load,
  mergeMoments,
  polynomial,
  type RandomFourierBasis,
  randomFourier,
  save,
  sigmoid,
  solveLinear,
  summarize,
} from 'gramian';
import { outlineOf } from '../../src/backend/cpu/threads/chunks.ts';
import { sumRows } from '../../src/backend/cpu/threads/sum-rows.ts';
import { designOf } from '../../src/backend/placement.ts';
import { finish } from '../../src/base/steps.ts';
import { Job } from '../../src/job/job.ts';
import { toDataset } from '../../src/rows/dataset.ts';
import { toTable } from '../../src/rows/table.ts';
import type { Case } from '../contract/case.ts';
import { dot, range } from '../support/arrays.ts';
import { expectClose, expectError, expectWithin } from '../support/expect.ts';
import { expectBasisContract, indicator, sample, timestamp, unit } from './support.ts';

const table = {
  t: range(12, unit),
  size: range(12, (i) => (i * i) % 7),
  kind: range(12, (i) => ['a', 'b', 'c'][i % 3]),
  y: range(12, Math.sqrt),
};

async function namesOf(basis: Basis, features?: string[]) {
  return (await fitLinear(table, { target: 'y', features, basis, alpha: 1 })).featureNames;
}

const cases: Case[] = [
  {
    name: 'every function is named after its columns',
    async run() {
      const both = ['t', 'size'];
      expect(await namesOf(polynomial({ degree: 3 }), both)).to.deep.equal(
        't size t^2 t*size size^2 t^3 t^2*size t*size^2 size^3'.split(' '),
      );
      expect(await namesOf(polynomial({ degree: 5, interactionsOnly: true }), ['t', 'kind'])).to.deep.equal(
        't kind=b kind=c t*kind=b t*kind=c'.split(' '),
      );
      expect(await namesOf(fourier({ period: 4 }), both)).to.deep.equal(
        'sin(2π*t/4) cos(2π*t/4) sin(2π*size/4) cos(2π*size/4)'.split(' '),
      );
      const parts = join([
        { columns: 'kind' },
        { columns: 'size', basis: bspline({ count: 2, degree: 1 }) },
        { columns: both, basis: gaussian({ count: 2 }) },
        { columns: both, basis: gaussian({ count: 1, width: 9 }) },
        { columns: 't', basis: custom({ name: 'root', evaluate: ([t]) => Math.sqrt(t) }) },
        {
          columns: 't',
          basis: custom({ name: 'ends', outputs: ['early', 'late'], evaluate: ([t]) => [+(t < 2), +(t > 9)] }),
        },
      ]);
      expect(await namesOf(parts)).to.deep.equal([
        ...'kind=b kind=c spline0(size) spline1(size) gaussian0(t,size) gaussian1(t,size)'.split(' '),
        ...'gaussian0(t,size)#2 root(t) early late'.split(' '),
      ]);
    },
  },
  {
    name: 'a polynomial has no product of a category with itself, so each of its terms has a standard error',
    async run() {
      const { x, y } = sample(40, timestamp, unit, unit);
      const rows = x.map(([t, a, b], i) => ({ kind: 'abc'[Math.floor(3 * a)], t, side: b > 0.5 ? 'r' : 'l', y: y[i] }));
      const byHand = rows.map(({ kind, t, side }) => {
        const [b, c, r, u] = [+(kind === 'b'), +(kind === 'c'), +(side === 'r'), t - 1.7e12];
        return [b, c, u, r, b * u, b * r, c * u, c * r, u * u, u * r];
      });
      const expected = await fitLinear(byHand, y);
      const quadratic = polynomial({ degree: 2 });
      for (const basis of [quadratic, join([{ columns: ['kind', 't', 'side'], basis: quadratic }])]) {
        const model = load(save(await fitLinear(rows, { target: 'y', basis })), { kind: 'linear' }) as LinearModel;
        expect(model.featureNames.join(' ')).to.equal(
          'kind=b kind=c t side=r kind=b*t kind=b*side=r kind=c*t kind=c*side=r t^2 t*side=r',
        );
        expectClose(await model.predict(rows), await expected.predict(byHand), 1e-9);
        const quadraticT = (fit: LinearModel) =>
          summarize(fit)
            .terms.slice(5)
            .map(({ t }) => t as number);
        expectClose(quadraticT(model), quadraticT(expected), 1e-8);
        expect(summarize(model).notes).to.deep.equal([]);
      }
    },
  },
  {
    name: 'a basis of one input leaves a category as it stands',
    async run() {
      expect(await namesOf(bspline({ count: 2, degree: 1 }), ['kind', 't'])).to.deep.equal(
        'kind=b kind=c spline0(t) spline1(t)'.split(' '),
      );
      const pair = { side: ['l', 'r', 'r', 'l'], y: [1, 4, 6, 3] };
      for (const basis of [sigmoid({ count: 3 }), fourier({ period: 1 }), polynomial({ degree: 3 })])
        expectClose((await fitLinear(pair, { target: 'y', basis })).coefficients, [3], 1e-12);
    },
  },
  {
    name: "a model's basis finds its columns by name in a table of another order",
    async run() {
      const options = { target: 'y', basis: bspline({ count: 3 }) };
      const first = await fitLinear(table, { ...options, features: ['t', 'size'] });
      const again = await fitLinear(table, { ...options, features: ['size', 't'], basis: first.basis });
      expect(again.featureNames).to.deep.equal(first.featureNames);
      expectClose(again.coefficients, first.coefficients, 1e-10);
    },
  },
  {
    name: 'a count is spread over the rows that count, and kept in the model',
    async run() {
      const x = [2, 10, 4, 6, 500, -70, 8, 5];
      const y = [1, 2, 3, 5, 1, Number.NaN, 2, 4];
      const options = { weights: [1, 1, 1, 1, 0, 1, 1, 1], missing: 'drop' } as const;
      const placed = async (basis: Basis) => (await fitLinear(x, y, { ...options, basis })).basis;
      expect(await placed(gaussian({ count: 3 }))).to.deep.equal(gaussian({ centers: [2, 6, 10], width: 4 }));
      expect(await placed(sigmoid({ count: 3 }))).to.deep.equal(sigmoid({ centers: [2, 6, 10], width: 2 }));
      expect(await placed(gaussian({ count: 1, domain: [0, 8] }))).to.deep.equal(gaussian({ centers: [4], width: 4 }));
      expect(await placed(bspline({ count: 4 }))).to.deep.equal(bspline({ knots: [2, 6, 10] }));
    },
  },
  {
    name: 'a basis placed on a constant column fits the mean',
    async run() {
      for (const basis of [gaussian({ count: 4 }), sigmoid({ count: 4 }), bspline({ count: 4 })])
        expectClose(await (await fitLinear([7, 7, 7], [1, 2, 6], { basis })).predict([7, 9]), [3, 3], 1e-12);
    },
  },
  {
    name: 'Gaussians placed in a box reach all of its quarters',
    async run() {
      const basis = gaussian({
        count: 40,
        domain: [
          [0, 2],
          [10, 14],
        ],
      });
      const { centers = [] } = (await accumulate([[1, 11]], { basis })).basis as typeof basis;
      const quarters = centers.map(([a, b]) => Math.floor(a) + 2 * Math.floor((b - 10) / 2));
      expectWithin(
        range(4, (quarter) => quarters.filter((own) => own === quarter).length),
        [10, 10, 10, 10],
        2,
      );
    },
  },
  {
    name: 'Gaussians placed on columns in different units fit what the smaller one explains',
    async run() {
      const x = range(400, (k) => [(k % 20) / 19, 1e6 * Math.floor(k / 20)]);
      const y = x.map(([small]) => Math.sin(5 * small));
      expect((await fitLinear(x, y, { basis: gaussian({ count: 30 }) })).r2).to.be.above(0.95);
    },
  },
  {
    name: 'random Fourier features follow their seed, and approximate the Gaussian kernel',
    async run() {
      const at = (x: number[], seed = 1) => accumulate([x], { basis: randomFourier({ count: 400, width: 2, seed }) });
      const [here, near, other] = await Promise.all([at([5, 1]), at([6, 3]), at([5, 1], 2)]);
      expect(near.basis).to.deep.equal(here.basis);
      expect((other.basis as RandomFourierBasis).phases).not.to.deep.equal((here.basis as RandomFourierBasis).phases);
      // Each product is a mean of 400 terms whose deviation is under 1.
      expectWithin(
        [here, near].map(({ mean }) => dot([...here.mean.hi], mean.hi)),
        [1, Math.exp(-5 / 8)],
        0.12,
      );
    },
  },
  {
    name: 'a join by names reads only its own columns, and finds them again in any order',
    async run() {
      const messy = { ...table, id: range(12, (i) => `row ${i}`), gaps: range(12, () => Number.NaN) };
      const basis = join([{ columns: 'kind' }, { columns: 't', basis: polynomial({ degree: 2 }) }]);
      const model = await fitLinear(messy, { target: 'y', basis });
      const byHand = table.t.map((t) => [+(t % 3 === 1), +(t % 3 === 2), t, t * t]);
      const expected = await fitLinear(byHand, table.y);
      expectClose(model.coefficients, expected.coefficients, 1e-12);
      expectClose(await model.predict([{ t: 20, kind: 'c' }]), await expected.predict([[0, 1, 20, 400]]), 1e-12);
    },
  },
  {
    name: 'sorted parts of a join merge across their polynomials’ ranges',
    async run(context) {
      const { x, y } = sample(120, (value) => 2000 + 20 * value, unit, indicator);
      const order = range(120, unit).sort((a, b) => x[a][0] - x[b][0]);
      const basis = join([
        { columns: 2 },
        { columns: [0, 1], basis: polynomial({ degree: 3 }) },
        { columns: 0, basis: fourier({ period: 1 }) },
        { columns: 1, basis: gaussian({ count: 2, width: 0.1, domain: [0, 1] }) },
      ]);
      const parts = [order.slice(0, 1), order.slice(1, 50), order.slice(50)].map((rows) =>
        accumulate(
          rows.map((row) => x[row]),
          rows.map((row) => y[row]),
          { basis },
        ),
      );
      const merged = mergeMoments(structuredClone(await Promise.all(parts)));
      await expectBasisContract(context, { x, y, basis }, solveLinear(merged, { tolerance: 1e-10 }), 1e-10);
    },
  },
  {
    name: 'every basis but a custom one gives the same sums from the copy that a worker receives',
    async run() {
      const { x, y } = sample(20, unit);
      const data = finish(toDataset({ x: toTable('x', x), y: toTable('y', y) }));
      const parts = [
        polynomial({ degree: 2 }),
        gaussian({ count: 3 }),
        sigmoid({ count: 3 }),
        bspline({ count: 4 }),
        fourier({ period: 1 }),
        randomFourier({ count: 3, width: 1 }),
      ];
      for (const basis of [...parts, join(parts.map((part) => ({ basis: part })))]) {
        const design = finish(designOf(data, basis));
        const copy = { ...structuredClone(outlineOf(design)), data };
        const [own, sent] = await Promise.all(
          [design, copy].map((each) => sumRows(each, { kind: 'f64' }, new Job({}))),
        );
        expect(sent.sums, basis.kind).to.deep.equal(own.sums);
      }
    },
  },
  {
    name: 'parts that placed a basis differently do not merge',
    async run() {
      const parts = [
        [0, 1, 2],
        [5, 6, 9],
      ].map((x) => accumulate(x, [1, 2, 4], { basis: bspline({ count: 3 }) }));
      const both = await Promise.all(parts);
      await expectError(() => mergeMoments(both), 'INCOMPATIBLE_MOMENTS', 'basis', 'domain');
    },
  },
];

export const placementCases = cases.map((each): Case => ({ ...each, backends: ['cpu'] }));
