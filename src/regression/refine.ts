// One step of iterative refinement: the residuals and their gradient in float64, solved with the factor at hand.
import { cpuGramOperator } from '../backend/cpu/products.js';
import type { Design } from '../backend/design.js';
import { addScaledWide, copyWide, Wide, widen } from '../base/wide.js';
import type { Job } from '../job/job.js';
import { dot, rowOf } from '../linalg/dense.js';
import type { Solved, TargetFit } from './errors.js';
import { penaltyOf, quadraticForm } from './system.js';

/** For a design with no basis, whose kept columns are all that are not constant. */
export async function refineFits({ system, factor, fits }: Solved, design: Design, job: Job): Promise<TargetFit[]> {
  const { moments, intercept, second, ridge } = system;
  const { features, width, shift } = design;
  const last = width - 1;
  const value = new Wide();
  const center = shift.subarray(0, last).map((by, j) => (intercept ? value.load(moments.mean, j).add(-by).hi : -by));

  // Z times one of these is a target's residual.
  const vectors = new Float64Array(fits.length * width);
  fits.forEach((fit, index) => {
    const vector = rowOf(vectors, index, width);
    vector.set(fit.weights.hi.map((weight) => -weight));
    vector[fit.column] = 1;
    vector[last] = -dot(center, vector);
  });
  const { products, energy } = await cpuGramOperator(design).times(vectors, job);

  const refined: TargetFit[] = [];
  for (const [index, fit] of fits.entries()) {
    const means = rowOf(products, index, width).map((sum) => sum / energy[last]);
    const gradient = means.subarray(0, features).map((mean, j) => mean - center[j] * means[last]);
    const step = await job.run(
      factor.solve(widen(gradient.map((slope, j) => slope - ridge.hi * fit.weights.hi[j])), 0),
    );
    const weights = copyWide(fit.weights);
    addScaledWide(weights, 0, step, 0, features, 1);
    const meanCorrection = intercept ? means[last] : 0;
    const before = dot(rowOf(vectors, index, width), means) - meanCorrection ** 2;
    const after =
      before - 2 * dot(step.hi, gradient) + (await job.run(quadraticForm(second.matrix, second.size, step))).hi;
    const penalty = penaltyOf(system, weights).hi;
    refined.push({ ...fit, weights, basic: weights, residualSquare: Math.max(after, 0), penalty, meanCorrection });
  }
  return refined;
}
