import type { Diagnostics } from '../backend/diagnostics.js';
import { designOf } from '../backend/placement.js';
import { survey } from '../backend/survey.js';
import { GramianError } from '../base/errors.js';
import { relative } from '../base/numbers.js';
import { finish } from '../base/steps.js';
import { Job } from '../job/job.js';
import { type FitOptions, fitRules } from '../job/options.js';
import { dot, normOfProducts, scaleInPlace } from '../linalg/dense.js';
import { chooseRoute } from '../routing/route.js';
import { asGiven } from '../rows/as-given.js';
import { readCall } from '../rows/call.js';
import type { MatrixInput, TableInput, VectorInput } from '../rows/matrix.js';
import { aBoolean } from '../rows/options.js';
import { readFinite, toTable } from '../rows/table.js';
import { CovarianceOperator } from './operator.js';
import { rankFloors } from './spectrum.js';

export interface PcaGradientOptions extends FitOptions {
  /** Whether to subtract the columns' means. The default is true. */
  center?: boolean;
}

export interface PcaGradient {
  /** ‖Xw‖²/n. */
  variance: number;
  /** (2/n)Xᵀ(Xw). */
  gradient: Float64Array;
  diagnostics: Diagnostics;
}

const rules = { center: aBoolean, ...fitRules };

/** The variance of x along w, and its gradient in w. The vector is used as given, whatever its length. */
export function pcaGradient(
  x: MatrixInput | TableInput,
  w: VectorInput,
  options: PcaGradientOptions = {},
): Promise<PcaGradient> {
  return asGiven([x, w, options], (given) => gradientAt(...given));
}

async function gradientAt(x: unknown, w: VectorInput, options: PcaGradientOptions): Promise<PcaGradient> {
  const rows = readCall({ caller: 'pcaGradient', rules, target: 'none' }, [x, options]);
  const job = new Job(options);
  const design = finish(designOf(await job.run(rows)));
  const vector = readFinite(toTable('w', w));
  if (vector.length !== design.features) {
    throw new GramianError('SHAPE', `w has ${vector.length} values, but x has ${design.features} columns.`);
  }
  const route = await chooseRoute(options, design, 2 * design.width);
  const operator = new CovarianceOperator(
    survey(design, route.onGpu),
    route,
    job,
    { center: options.center ?? true, scale: false },
    1,
  );
  for (let recentered = false; ; ) {
    const image = await operator.times(vector).finally(() => operator.dispose());
    const variance = Math.max(dot(vector, image), 0);
    // One product has no second to check it against, so the model's full margin applies.
    const bound = 2 * operator.roundingOf(vector, variance);
    const dependent = Math.sqrt(variance + bound) <= normOfProducts(vector, rankFloors(operator.columns, false));
    const error = dependent ? 0 : relative(bound, variance);
    if (error <= job.tolerance) {
      return {
        variance: dependent ? 0 : variance,
        gradient: scaleInPlace(image.slice(), dependent ? 0 : 2),
        diagnostics: route.diagnostics(operator.precision, error),
      };
    }
    if (!route.onGpu && !recentered) {
      operator.recenter();
      recentered = true;
      continue;
    }
    if (!route.onGpu) {
      const message = `In float64 the variance along w has an error of up to ${error.toExponential(0)}.`;
      throw new GramianError(
        Number.isFinite(variance) ? 'ACCURACY' : 'OUT_OF_RANGE',
        `${message} Raise the tolerance, or rescale w.`,
      );
    }
    route.refineProducts(error, job.tolerance);
    operator.leaveF32();
  }
}
