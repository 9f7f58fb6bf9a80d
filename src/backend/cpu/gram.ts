// ZᵀZ on the CPU: each rung's task, and the way from its tally to sums and their error bounds.

import { basisCode } from '../../basis/link.js';
import { tabulate } from '../../floats.js';
import type { Job } from '../../job/job.js';
import { addScaled } from '../../linalg/dense.js';
import { EPSILON_32, randomSource } from '../../numbers.js';
import { inTurn } from '../../stepped.js';
import type { GramSums, Rung } from '../backend.js';
import { type Design, evaluationError, unitScale } from '../design.js';
import { blockProductNoise, randomGain, typicalRounding } from '../rounding.js';
import { byteMethod, byteShift } from './bytes.js';
import { levelGram, suitsLevelGram } from './level-gram.js';
import { blockSizes, type Method } from './method.js';
import { preconditionedMethod } from './preconditioned.js';
import { tallyRows } from './tally.js';

function float32Method({ width, spread }: Design): Method {
  const random = randomSource(1);
  const scale = spread.map((size) => randomGain(random) * unitScale(size));
  return {
    task: { kind: 'f32', scale },
    *finish(tally) {
      const { hi, lo } = tally.sums;
      const products = blockSizes(tally).map((size, j) => {
        const inRange = tally.peak[j] === 0 || Math.abs(Math.log2(hi[j * width + j])) < 80;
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
  if (precision === 'extended') return { task: { kind: 'extended', slices } };
  return { task: { kind: 'f64' } };
}

export async function cpuGram(given: Design, rung: Rung, job: Job): Promise<GramSums> {
  if (suitsLevelGram(given, rung)) return levelGram(given, rung, job, cpuGram);
  if (rung.precision === 'f64' && basisCode?.suitsPolynomialGram(given))
    return basisCode.polynomialGram(given, job, tallyRows);
  const binned =
    rung.precision === 'f64' &&
    basisCode?.suitsBinnedGram(given) &&
    (await basisCode.binnedGram(given, job, rung.hasty));
  if (binned) return binned;
  const design = rung.precision === 'i8' ? { ...given, shift: byteShift(given.shift, rung.divisor ?? 1) } : given;
  const { width } = design;
  const method = rung.rough ? await job.run(preconditionedMethod(design, rung.rough)) : methodFor(design, rung);
  const tally = await tallyRows(design, method.task, job);
  const measured = method.finish && (await job.run(method.finish(tally)));
  const { count, sums, peak } = tally;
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
