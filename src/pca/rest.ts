// The variance that an iterative solver's components leave.
import { energyError } from '../backend/rounding.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import type { CovarianceOperator } from './operator.js';
import { eachDistance } from './reconstruction.js';
import type { JudgedPairs } from './ritz.js';
import { NO_REST, type Rest, shiftByResidual, sum } from './spectrum.js';

/** The total less the components' own, or if too many digits cancel there, the rows' mean squared distance from them. */
export async function restAfter(
  operator: CovarianceOperator,
  { values, vectors, valueErrors, error }: JudgedPairs,
  tolerance: number,
): Promise<Rest> {
  const { columns, totalVariance: total, rounding } = operator;
  const difference = Math.max(total - sum(values), 0);
  const rough = {
    variance: difference,
    error: relative(Math.max(rounding, energyError(operator.precision)) * total + sum(valueErrors), difference),
  };
  if (rough.error <= tolerance) return rough;

  const { design, factors } = operator;
  let squares = 0;
  await eachDistance(design, { ...columns, factors, vectors }, operator.job.quiet(), (distances) => {
    squares += sum(distances);
  });
  operator.countPass();
  const variance = squares / operator.weight;
  await operator.deflate(vectors);
  // Each vector is an image under C, which leaves its error a share of the variances outside the span, and not its own.
  const next = Math.min(variance, values[values.length - 1]);
  const turned = sum(values.map((value) => shiftByResidual(error * next, value - next)));
  const { outside } = operator;
  const noise = 16 * EPSILON_64 * outside * Math.sqrt(variance) + (values.length + 1) * (rounding * outside) ** 2;
  const measured = { variance, error: relative(turned + noise, variance) + rounding };
  return measured.error > tolerance && (await operator.isNull()) ? NO_REST : measured;
}
