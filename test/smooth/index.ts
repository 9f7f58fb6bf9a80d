import { expect } from 'chai';
import {
  accumulate,
  bspline,
  fitLinear,
  fitSmooth,
  fourier,
  join,
  leverage,
  load,
  mergeMoments,
  predictIntervals,
  type SmoothModel,
  save,
  solveSmooth,
} from 'gramian';
import { type Case, topic } from '../contract/case.ts';
import { linspace, range } from '../support/arrays.ts';
import {
  expectClose,
  expectDigits,
  expectError,
  expectNoFallback,
  expectWithin,
  failureOf,
} from '../support/expect.ts';
import { Random } from '../support/random.ts';

const wave = (x: number) => Math.sin(6 * x);

function scatter(seed: number, rows: number, draw: (random: Random) => number, curve = wave, noise = 0.2) {
  const random = new Random(seed);
  const x = range(rows, () => draw(random));
  return { x, y: x.map((value) => curve(value) + noise * random.normal()), curve };
}

const uniform = (random: Random) => random.uniform();
const knotsOf = ({ basis }: { basis: object }) => (basis as { knots: number[] }).knots;

/** With how far the curve may be from the truth, anywhere within the range of x. */
const AWKWARD: Record<string, [ReturnType<typeof scatter>, number]> = {
  'across a gap': [scatter(1, 200, (random) => 0.3 * random.uniform() + 0.7 * random.integer(2)), 0.4],
  'on takings that span five powers of ten': [
    scatter(
      2,
      1000,
      (random) => 1e7 * Math.exp(2 * random.normal()),
      (x) => 6 + 0.2 * Math.log(1 + x / 1e7),
      1,
    ),
    2,
  ],
  'on a logarithm of a skewed x': [scatter(3, 1000, (random) => 1 + Math.exp(2 * random.normal()), Math.log), 0.6],
  'on dates': [
    scatter(
      4,
      300,
      (random) => 1.7e12 + 864e5 * random.integer(365),
      (t) => Math.sin(t / 5e9),
    ),
    0.25,
  ],
  'on ten points': [scatter(5, 10, uniform, wave, 0.1), 0.4],
  'on an x that is mostly 0': [scatter(6, 400, (random) => Math.max(random.uniform(-4, 1), 0)), 0.3],
  'on an x with two values': [
    scatter(
      7,
      40,
      (random) => random.integer(2),
      (x) => 3 * x,
    ),
    0.2,
  ],
  'beside one far outlier': [
    scatter(
      8,
      200,
      (random) => (random.integer(100) ? random.uniform() : 1e6),
      (x) => (x < 2 ? wave(x) : 0),
    ),
    1,
  ],
};

export const smoothContract: Case[] = topic('smooths', [
  ...Object.entries(AWKWARD).map<Case>(([name, [{ x, y, curve }, allowed]], index) => ({
    name: `a smooth stays near the truth ${name}`,
    backends: index === 2 || index === 4 ? undefined : ['cpu'],
    async run({ options }) {
      const model = await fitSmooth(x, y, options);
      const at = [...x, ...linspace(Math.min(...x), Math.max(...x), 200)];
      expectWithin(await model.predict(at), at.map(curve), allowed);
    },
  })),
  {
    name: 'a curve stays near the range of y across a long gap, and only such a gap is bridged',
    backends: ['cpu'],
    async run() {
      const clusters = (starts: number[]) => (random: Random) =>
        starts[random.integer(starts.length)] + random.uniform();
      const lone = (random: Random) => (random.integer(100) ? random.uniform() : 10);
      for (const draw of [clusters([0, 5]), clusters([0, 100]), clusters([0, 10, 20, 30]), lone]) {
        const { x, y } = scatter(8, 200, draw, (value) => Math.sin(9 * value), 0.05);
        const model = await fitSmooth(x, y);
        const across = await model.predict(linspace(0, Math.max(...x), 500));
        expect(Math.max(...across.map(Math.abs))).to.be.below(2.5);
        expectWithin(await model.predict(x), y, 0.25);
      }
      const short = scatter(1, 200, clusters([0, 2]), (value) => (value - 1.5) ** 2, 0.05);
      const model = await fitSmooth(short.x, short.y);
      expect(model.curves[0].bridged).to.equal(false);
      expectWithin(await model.predict([1.5]), 0, 0.1);
    },
  },
  {
    name: 'points on a line give that line, and points on a curve that curve',
    backends: ['cpu'],
    async run() {
      const x = linspace(0, 1, 100);
      const line = await fitSmooth(
        x,
        x.map((value) => 1 + 2 * value),
      );
      expectClose((await predictIntervals(line, [0.123])).confidence.upper, 1.246, 1e-12);
      expectDigits(line.effectiveParameters, 2, 5);
      expectWithin(await (await fitSmooth(x, x.map(wave))).predict([0.123]), wave(0.123), 1e-5);
      expectClose(
        await (
          await fitSmooth(
            x,
            x.map(() => 3),
          )
        ).predict([0.123]),
        3,
        1e-15,
      );
    },
  },
  {
    name: '95% bands cover 95% of simulated curves',
    backends: ['cpu'],
    async run() {
      const curves = [wave, (x: number) => Math.exp(-40 * (x - 0.5) ** 2), (x: number) => x * x];
      const at = linspace(0.05, 0.95, 25);
      let [ofMean, ofNew] = [0, 0];
      for (let seed = 0; seed < 60; seed++) {
        const { x, y, curve } = scatter(seed, 40, uniform, curves[seed % 3]);
        const { confidence, prediction } = await predictIntervals(await fitSmooth(x, y), at);
        const random = new Random(1000 + seed);
        at.forEach((value, i) => {
          const [truth, fresh] = [curve(value), curve(value) + 0.2 * random.normal()];
          ofMean += Number(confidence.lower[i] <= truth && truth <= confidence.upper[i]);
          ofNew += Number(prediction.lower[i] <= fresh && fresh <= prediction.upper[i]);
        });
      }
      expectWithin([ofMean / 1500, ofNew / 1500], [0.95, 0.95], 0.025);
    },
  },
  {
    name: 'a smooth ignores units and order, and comes the same from a stream and from shards',
    async run(context) {
      const { options } = context;
      const { x, y } = scatter(9, 60, uniform);
      const weights = x.map((value) => 1 + value);
      const model = await fitSmooth(x, y, { ...options, weights });
      expectNoFallback(context, model.diagnostics);
      const bands = async (each: SmoothModel, ofX = 1, ofY = 1) => {
        const { confidence } = await predictIntervals(
          each,
          x.map((value) => value * ofX),
        );
        return [...confidence.lower, ...confidence.upper].map((bound) => bound / ofY);
      };
      const wanted = await bands(model);
      const changed = (values: number[], factor: number) => values.map((value) => value * factor).reverse();
      const rescaled = await fitSmooth(changed(x, 1e9), changed(y, 1e-9), {
        ...options,
        weights: changed(weights, 1e7),
      });
      expectClose(await bands(rescaled, 1e9, 1e-9), wanted);
      const parts = [0, 30].map((at) => ({
        x: x.slice(at, at + 30),
        y: y.slice(at, at + 30),
        weights: weights.slice(at, at + 30),
      }));
      async function* batches() {
        yield* parts;
      }
      expectClose(await bands(await fitSmooth(batches, options)), wanted);
      const { basis } = model;
      expectClose(await bands(await fitSmooth(batches(), { ...options, basis })), wanted);
      const shards = await Promise.all(
        parts.map((part) => accumulate(part.x, part.y, { basis, weights: part.weights })),
      );
      expectClose(await bands(solveSmooth(mergeMoments(shards))), wanted);
    },
  },
  {
    name: 'only the spline parts of a basis are penalised, and a smooth is saved whole',
    async run({ options }) {
      const { x: t, y: trend } = scatter(10, 120, uniform);
      const kind = t.map((_, row) => 'abc'[row % 3]);
      const table = { t, kind, y: trend.map((value, row) => value + (row % 3) + Math.cos(20 * Math.PI * t[row])) };
      const basis = join([{ basis: bspline({ count: 10 }) }, { columns: 't', basis: fourier({ period: 0.1 }) }]);
      const model = await fitSmooth(table, { ...options, target: 'y', basis });
      expect(model.curves.map(({ name }) => name)).to.deep.equal(['t']);
      expectWithin(model.coefficients.slice(10, 12), [1, 2], 0.15);
      const trace = (await leverage(model, table)).reduce((sum, each) => sum + each);
      expectDigits([model.effectiveParameters, 1 + 4 + model.curves[0].effectiveParameters], [trace, trace], 6);
      const copy = load(save(model), { kind: 'linear' });
      expect(copy).to.deep.equal(model);
      const levels = await fitSmooth({ kind, y: table.y }, { ...options, target: 'y' });
      expectClose(levels.coefficients, (await fitLinear({ kind, y: table.y }, { target: 'y' })).coefficients);
    },
  },
  {
    name: 'quantile knots go by the distinct values of the rows that count, in any order or division',
    backends: ['cpu'],
    async run() {
      const basis = bspline({ knots: 'quantile', count: 4 });
      const x = [0, 0, 0, 0, 1, 2, 10, 40, 99];
      const model = await fitLinear(x, x, { basis, weights: x.map((value) => Number(value < 99)) });
      expect(knotsOf(model)).to.deep.equal([0, 2, 40]);
      const many = scatter(11, 150_000, (random) => random.uniform() ** 2);
      const whole = knotsOf(await accumulate(many.x, many.y, { basis }));
      expectWithin(whole, [0, 0.25, 1], 0.03);
      function* backward() {
        for (let at = 149_000; at >= 0; at -= 1000)
          yield { x: many.x.slice(at, at + 1000), y: many.y.slice(at, at + 1000) };
      }
      expect(
        knotsOf(
          await accumulate(
            async function* () {
              yield* backward();
            },
            { basis },
          ),
        ),
      ).to.deep.equal(whole);
    },
  },
  {
    name: 'a smooth stops when it is aborted',
    async run({ options }) {
      const [{ x, y }, controller] = [scatter(12, 100, uniform), new AbortController()];
      const onProgress = () => controller.abort('enough');
      const call = () => fitSmooth(x, y, { ...options, signal: controller.signal, onProgress });
      expect(await failureOf(call)).to.equal('enough');
    },
  },
  {
    name: 'a smooth refuses several targets, and a stream that it cannot place knots on',
    backends: ['cpu'],
    async run() {
      const { x, y } = scatter(12, 10, uniform);
      async function* once() {
        yield { x, y };
      }
      await expectError(() => fitSmooth(x, y.map((value) => [value, value]) as never), 'SHAPE', 'one target');
      await expectError(() => fitSmooth(once()), 'STREAM', 'reopens');
      await expectError(() => bspline({ knots: 'quantile', count: 2 }), 'INVALID_OPTION', 'at least 3');
      await expectError(() => bspline({ knots: 'quantile', domain: [0, 1] } as never), 'INVALID_OPTION', 'domain');
    },
  },
]);
