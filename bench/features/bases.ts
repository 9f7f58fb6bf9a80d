import {
  type Basis,
  bspline,
  custom,
  fitLinear,
  fourier,
  gaussian,
  join,
  polynomial,
  randomFourier,
  sigmoid,
} from '../../src/index.ts';
import type { Feature } from './feature.ts';

const gram = (functions: number) => (functions * functions) / 2;
/** A bin keeps three sums for each term of its polynomials. */
const binned = (degree: number) => 3 * (degree + 1);

/** A ridge keeps every fit full rank, though few normal rows reach the outer functions. */
function fitOf(name: string, basis: Basis, shape: Feature['shape'], rowWork: number): Feature {
  return {
    name: `fitLinear, ${name}`,
    shape,
    multiplyAdds: (rows) => rows * rowWork,
    prepare:
      ({ x, y, options }) =>
      () =>
        fitLinear(x, y, { ...options, basis, alpha: 1 }),
  };
}

function predictionOf(name: string, basis: Basis, shape: Feature['shape'], rowWork: number): Feature {
  return {
    name: `predict, ${name}`,
    shape,
    multiplyAdds: (rows) => rows * rowWork,
    async prepare({ x, y, options }) {
      const model = await fitLinear(x, y, { ...options, basis, alpha: 1 });
      return () => model.predict(x, options);
    },
  };
}

const ONE_INPUT: Feature['shape'] = [1_000_000, 1];
const trendAndSeason = join([
  { columns: 0, basis: polynomial({ degree: 2 }) },
  { columns: 0, basis: fourier({ period: 0.1, harmonics: 3 }) },
  { columns: 1 },
]);
const own = custom({ name: 'own', outputs: 2, evaluate: (x) => [Math.abs(x[0]), Math.atan(x[0])] });

export const basesFeatures: Feature[] = [
  fitOf('cubic of 8 inputs', polynomial({ degree: 3 }), [200_000, 8], gram(164)),
  fitOf('128 Gaussians', gaussian({ count: 128 }), ONE_INPUT, binned(9)),
  fitOf('64 Gaussians of 2 inputs', gaussian({ count: 64 }), [200_000, 2], gram(64)),
  fitOf('128 sigmoids', sigmoid({ count: 128 }), ONE_INPUT, binned(9)),
  fitOf('128 splines', bspline({ count: 128 }), ONE_INPUT, binned(3)),
  fitOf('10 splines of each of 3 inputs', bspline({ count: 10 }), [1_000_000, 3], gram(12)),
  fitOf('8 harmonics', fourier({ period: 1, harmonics: 8 }), ONE_INPUT, gram(16)),
  fitOf('512 random Fourier features', randomFourier({ count: 512, width: 2 }), [200_000, 8], gram(512)),
  fitOf('a join of trend and season', trendAndSeason, [1_000_000, 2], gram(9)),
  fitOf('a custom basis', own, ONE_INPUT, gram(2)),
  predictionOf('128 Gaussians', gaussian({ count: 128 }), ONE_INPUT, 10),
  predictionOf('128 splines', bspline({ count: 128 }), ONE_INPUT, 4),
  predictionOf('512 random Fourier features', randomFourier({ count: 512, width: 2 }), [50_000, 8], 512 * 9),
];
