// ZᵀZ on the CPU: each rung's summation, and the way from its pass to sums and their error bounds.

import { tabulate } from '../../../base/floats.js';
import { EPSILON_32, randomSource } from '../../../base/numbers.js';
import { inTurn } from '../../../base/steps.js';
import type { Job } from '../../../job/job.js';
import { addScaled } from '../../../linalg/dense.js';
import type { GramSums, Rung } from '../../backend.js';
import { type Design, evaluationError, unitScale } from '../../design.js';
import { blockProductNoise, randomGain, typicalRounding } from '../../rounding.js';
import { sumRows } from '../threads/sum-rows.js';
import { binnedGram, suitsBinnedGram } from './binned.js';
import { blockSizes, type Method } from './block-sizes.js';
import { levelGram, suitsLevelGram } from './by-level.js';
import { byteMethod, byteShift } from './bytes.js';
import { polynomialGram, suitsPolynomialGram } from './chebyshev.js';
import { preconditionedMethod } from './preconditioned.js';

function float32Method({ width, spread }: Design): Method {
  const random = randomSource(1);
  const scale = spread.map((size) => randomGain(random) * unitScale(size));
  return {
    summation: { kind: 'f32', scale },
    *finish(pass) {
      const { hi, lo } = pass.sums;
      const products = blockSizes(pass).map((size, j) => {
        const inRange = pass.peak[j] === 0 || Math.abs(Math.log2(hi[j * width + j])) < 80;
        return inRange ? blockProductNoise(size, EPSILON_32) / scale[j] : Number.POSITIVE_INFINITY;
      });
      yield* inTurn(width, width, (i) => {
        for (let j = 0; j <= i; j++) hi[i * width + j] /= scale[i] * scale[j];
        lo.fill(0, i * width, (i + 1) * width);
      });
      return { products };
    },
  };
}

function methodFor(design: Design, { precision, slices = 1, divisor = 1 }: Rung): Method {
  if (precision === 'f32') return float32Method(design);
  if (precision === 'i8') return byteMethod(design, divisor);
  if (precision === 'extended') return { summation: { kind: 'extended', slices } };
  return { summation: { kind: 'f64' } };
}

export async function cpuGram(given: Design, rung: Rung, job: Job): Promise<GramSums> {
  if (suitsLevelGram(given, rung)) return levelGram(given, rung, job, cpuGram);
  if (rung.precision === 'f64' && suitsPolynomialGram(given)) return polynomialGram(given, job);
  const binned = rung.precision === 'f64' && suitsBinnedGram(given) && (await binnedGram(given, job, rung.hasty));
  if (binned) return binned;
  const design = rung.precision === 'i8' ? { ...given, shift: byteShift(given.shift, rung.divisor ?? 1) } : given;
  const { width } = design;
  const method = rung.rough ? await job.run(preconditionedMethod(design, rung.rough)) : methodFor(design, rung);
  const pass = await sumRows(design, method.summation, job);
  const measured = method.finish && (await job.run(method.finish(pass)));
  const { count, sums, peak } = pass;
  const energy = tabulate(width, (j) => sums.hi[j * width + j]);
  const rootRounding = Math.sqrt(typicalRounding(rung, count));
  const products = measured?.products ?? tabulate(width, (j) => rootRounding * Math.sqrt(energy[j]));
  for (let j = 0; j < width; j++) {
    // Overflow in f32 says nothing of the data's own range.
    if (rung.precision === 'f32' && products[j] === Number.POSITIVE_INFINITY) peak[j] = 1;
    else if (peak[j] > 0) peak[j] = Math.max(peak[j], Math.sqrt(energy[j]));
  }
  const values = evaluationError(design, energy, rung.precision === 'extended');
  if (measured?.values) addScaled(values, measured.values, 1);
  return { count, shift: design.shift, sums, peak, noise: { products, values } };
}
