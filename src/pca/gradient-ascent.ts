// Gradient ascent on f(w) = ‖Xw‖²/n over unit vectors, one component at a time, each orthogonal to the earlier ones.

import { relative } from '../base/numbers.js';
import { finish } from '../base/steps.js';
import type { Job } from '../job/job.js';
import { addScaled, dot, dotRows, norm, rowOf, scaleInPlace } from '../linalg/dense.js';
import { orthonormalize, projectOut } from '../linalg/orthonormalize.js';
import type { CovarianceOperator } from './operator.js';
import { countInRange, type Iterated, ritzPairs } from './ritz.js';
import type { IterationPlan } from './search-space.js';

/** The relative residual at which the component after the wanted ones has shown the gap. */
const GUARD_RESIDUAL = 1e-2;

interface Step {
  readonly iteration: number;
  readonly objective: number;
  /** Half the norm of the gradient along the sphere. */
  readonly slope: number;
}

/** Moves the unit vector w uphill, in place, until `isDone` or no direction is left. Returns the steps taken. */
async function ascend(
  operator: CovarianceOperator,
  w: Float64Array,
  earlier: Float64Array,
  isDone: (step: Step) => boolean,
): Promise<number> {
  const { size } = operator;
  const image = await operator.times(w);
  let previous: { tangent: Float64Array; direction: Float64Array } | undefined;
  for (let iteration = 1; ; iteration++) {
    // The gradient (2/n)Xᵀ(Xw) is twice the image. Only its part along the sphere, past earlier components, counts.
    const objective = dot(w, image);
    const tangent = finish(projectOut(addScaled(image.slice(), w, -objective), earlier, size));
    const slope = norm(tangent);
    if (isDone({ iteration, objective, slope })) return iteration;

    // Some of the last direction is carried over (Polak–Ribière), or ascent would zigzag between close variances.
    const direction = tangent.slice();
    if (previous) {
      const before = norm(previous.tangent);
      const overlap = dot(scaleInPlace(previous.tangent, 1 / before), tangent) / before;
      addScaled(direction, previous.direction, Math.max(0, (slope / before) ** 2 - overlap));
    }
    previous = { tangent, direction };
    const unit = finish(orthonormalize(direction.slice(), joined(earlier, w), size));
    if (unit.length === 0) return iteration;

    // On the circle through w and the direction, f is a sinusoid, so the best step is known exactly.
    const unitImage = await operator.times(unit);
    const angle = Math.atan2(2 * dot(unit, image), objective - dot(unit, unitImage)) / 2;
    addScaled(scaleInPlace(w, Math.cos(angle)), unit, Math.sin(angle));
    addScaled(scaleInPlace(image, Math.cos(angle)), unitImage, Math.sin(angle));
    const shrink = 1 / norm(w);
    scaleInPlace(w, shrink);
    scaleInPlace(image, shrink);
  }
}

export function joined(vectors: Float64Array, last: Float64Array): Float64Array {
  const all = new Float64Array(vectors.length + last.length);
  all.set(vectors);
  all.set(last, vectors.length);
  return all;
}

/** `maxIterations` applies to each component. */
export async function iterateGradient(operator: CovarianceOperator, job: Job, plan: IterationPlan): Promise<Iterated> {
  const { size } = operator;
  const { count, range, start, maxIterations, random } = plan;
  let found: Float64Array = new Float64Array(0);
  let [largest, last, iterations] = [0, 0, 0];
  for (let component = 0; component < Math.min(count + 1, size) && last >= range * largest; component++) {
    const guess = component * size < start.length ? rowOf(start, component, size).slice() : undefined;
    let w = finish(orthonormalize(guess ?? new Float64Array(size), found, size));
    while (w.length === 0) w = finish(orthonormalize(new Float64Array(size).map(random), found, size));

    const wanted = component < count;
    const steps = await ascend(operator, w, found, ({ iteration, objective, slope }) => {
      [largest, last] = [Math.max(largest, objective), objective];
      if (wanted)
        job.report({
          phase: 'iterate',
          component: operator.deflatedCount + component,
          iteration,
          objective,
          residual: relative(slope, largest),
          vector: w.slice(),
        });
      const aim = wanted ? job.tolerance / (8 * Math.sqrt(count)) : GUARD_RESIDUAL;
      const negligible = objective + slope * size < range * largest && slope <= aim * largest;
      const noise = (operator.rounding / 64) * Math.max(Math.sqrt(largest), operator.outside);
      const atNoise = slope <= noise * Math.sqrt(Math.abs(objective));
      // A random vector can look converged because it barely overlaps the component. One step would find that.
      const met = slope <= aim * objective && (iteration > 1 || guess !== undefined);
      return met || negligible || atNoise || iteration >= maxIterations;
    });
    if (wanted) iterations += steps;
    found = joined(found, w);
  }
  // Deflation passes each component's error on to the later ones. One rotation within their span takes that out.
  const images = await operator.times(found);
  const projected = finish(dotRows(found, images, size));
  const pairs = finish(ritzPairs(found, images, projected, size, found.length / size));
  // If the last one found proves to be in range after all, it still has to show the gap.
  const guarded = found.length < size * size ? Math.max(pairs.values.length - 1, 1) : size;
  return { pairs, count: countInRange(pairs.values, Math.min(count, guarded), range), iterations };
}
