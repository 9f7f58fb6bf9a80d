// One step of iterative refinement: a pass measures the residuals and their gradient, and the factor at hand corrects them.
import type { Backend } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import { cpuResidualSums } from '../backend/cpu/products.js';
import type { Design } from '../backend/design.js';
import { F64_DOT_ERROR, WIDE_DOT_ERROR } from '../backend/rounding.js';
import { floats, tabulate } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, wideArray, widen } from '../base/wide.js';
import { basisProgram } from '../basis/basis.js';
import type { Job } from '../job/job.js';
import { addScaled, dot, normOfProducts, rowOf, sumOfProducts } from '../linalg/dense.js';
import type { Refinement } from '../precision/problem.js';
import { shortfall } from '../routing/route.js';
import type { PassNoise, Solved, TargetFit } from './errors.js';
import { penaltyGradient, penaltyOf, quadraticForm } from './system.js';

export function passNoiseOf({ system: { moments, second } }: Solved, wide: boolean): PassNoise {
  const { basis, inputs, features, mean, covariance } = moments;
  const program = basisProgram(basis, inputs);
  const rms = (j: number) => Math.hypot(mean.hi[j], Math.sqrt(covariance.hi[j * (second.size + 1)]));
  const values = tabulate(second.size, (j) => (program && j < features ? program.error(j, rms(j), wide) : 0));
  return { rounding: wide ? WIDE_DOT_ERROR : F64_DOT_ERROR, values };
}

/** Zᵀ(Zv) and ‖Zv‖² for each vector, from a GPU's finest products, which are held to the error of float64. */
async function gpuResidualSums(gpu: Backend, design: Design, vectors: Float64Array, job: Job) {
  const { width } = design;
  const { gramOperator, productPrecision } = gpu.finer ?? gpu;
  const operator = gramOperator(design, vectors.length / width, false);
  const { products, rounding, energy, valueError } = await operator.times(vectors, job).finally(operator.dispose);
  const squares = tabulate(vectors.length / width, (k) => {
    const vector = rowOf(vectors, k, width);
    const terms = normOfProducts(vector, energy.map(Math.sqrt));
    if (rounding * terms + sumOfProducts(vector, valueError) > F64_DOT_ERROR * terms)
      throw shortfall(productPrecision, undefined, job.tolerance);
    return Math.max(dot(vector, rowOf(products, k, width)), 0);
  });
  return { products, squares };
}

/** `conclude` is given each target's corrected solution on the kept columns. A ridge must be on the fitted columns. */
export function refinementOf<Solution>(
  { system, factor, fits }: Solved,
  wide: boolean,
  conclude: (fits: TargetFit[]) => Steps<Solution>,
): Refinement<Solution> {
  const { moments, intercept, second, fromOrigin } = system;
  const { features, mean, basis } = moments;
  const { size } = second;
  const width = size + 1;
  const shift = tabulate(width, (j) => mean.hi[j] ?? 0);
  // The point that the fit passes through, less the shift.
  const center = widen(mean.lo.slice());
  if (!intercept) addScaledWide(center, 0, fromOrigin, 0, size, -1);

  // Z times one of these is a target's residual.
  const vectors = wideArray(fits.length * width);
  fits.forEach(({ basic, column }, target) => {
    const start = target * width;
    addScaledWide(vectors, start, basic, 0, features, -1);
    vectors.hi[start + column] = 1;
    new Wide().addDot(center, 0, vectors, start, size, -1).store(vectors, start + size);
  });
  const [products, squares] = [floats(fits.length * width), floats(fits.length)];

  function* corrected(fit: TargetFit, target: number): Steps<TargetFit> {
    const means = rowOf(products, target, width);
    const gradient = tabulate(features, (j) => means[j] - center.hi[j] * means[size]);
    const pull = yield* penaltyGradient(system, fit.basic);
    const step = yield* factor.solve(widen(gradient.map((slope, j) => slope - pull.hi[j])), 0);
    const basic = copyWide(fit.basic);
    addScaledWide(basic, 0, step, 0, features, 1);
    const meanCorrection = intercept ? means[size] : 0;
    const change = (yield* quadraticForm(second.matrix, size, step)).hi - 2 * dot(step.hi, gradient);
    const residualSquare = fit.interpolates ? 0 : Math.max(squares[target] - meanCorrection ** 2 + change, 0);
    const penalty = penaltyOf(system, basic).hi;
    return {
      ...fit,
      weights: basic,
      basic,
      drift: 0,
      residualSquare,
      penalty,
      meanCorrection,
      measuredSquare: squares[target],
    };
  }

  return {
    basis,
    needsCpu: wide || basis.kind !== 'identity',
    async add({ design, job }, backend) {
      const shifted = { ...design, shift };
      const sums = await (backend === cpu
        ? cpuResidualSums(shifted, vectors, wide, job)
        : gpuResidualSums(backend, shifted, vectors.hi, job));
      const perWeight = 1 / (design.data.weightScale * moments.weight.hi[0]);
      addScaled(products, sums.products, perWeight);
      addScaled(squares, sums.squares, perWeight);
    },
    *finish() {
      const refined: TargetFit[] = [];
      for (const [target, fit] of fits.entries()) refined.push(yield* corrected(fit, target));
      return yield* conclude(refined);
    },
  };
}
