// The model of coefficients that were found on the caller's own basis functions.

import { floats } from '../../base/floats.js';
import { ready, type Steps } from '../../base/steps.js';
import type { WideArray } from '../../base/wide.js';
import { cholesky } from '../../linalg/cholesky.js';
import type { Factor } from '../../linalg/triangle.js';
import type { Moments } from '../../moments/moments.js';
import type { TargetFit } from '../errors.js';
import type { LinearFields, LinearModel } from '../model.js';
import type { Solution } from '../solution.js';
import { type Objective, systemOf } from '../system.js';
import { toModel } from '../to-model.js';
import { fittedWeights } from './caller-moments.js';

/** What a model needs of one target's fit. */
export interface CallerFit {
  /** In the caller's units. */
  readonly coefficients: WideArray;
  readonly residualSquare: number;
  readonly coversCoefficients: boolean;
  readonly condition: number;
  readonly used: readonly number[];
  readonly dependent: readonly number[];
}

export function* modelOf(
  moments: Moments,
  objective: Objective,
  targets: readonly CallerFit[],
  { error, lacksResidualSum }: Pick<Solution, 'error' | 'lacksResidualSum'>,
  extra?: Partial<LinearFields>,
): Steps<LinearModel> {
  const { features, flatTarget } = moments;
  const system = yield* systemOf(moments, objective);
  // Going through a polynomial's series and back would spoil the exact zeros.
  const data = new Float64Array(targets.length * features);
  const fits: TargetFit[] = [];
  for (const [target, { coefficients, residualSquare }] of targets.entries()) {
    data.set(coefficients.hi, target * features);
    const weights = yield* fittedWeights(system.powers, coefficients);
    const plain = { drift: 0, interpolates: false, penalty: 0, meanCorrection: 0 };
    fits.push({ column: features + target, weights, basic: weights, residualSquare, ...plain });
  }
  // The solver's factors are not those of the fitted columns, so the model gets one of no columns.
  const factor = (yield* cholesky(floats(features), 0, features)) as Factor;
  const coversCoefficients = targets.every((target) => target.coversCoefficients);
  const solved = { system, factor, shortened: false, fits };
  const solution = {
    moments,
    solved,
    condition: 1,
    coversCoefficients,
    error,
    lacksResidualSum,
    errorUnder: () => ready(error),
  };
  const coefficients = flatTarget ? data : { data, rows: targets.length, cols: features };
  const model = (yield* toModel(solution, { ...extra, coefficients })) as LinearModel;

  const inAny = (columns: number[]) => [...new Set(columns)].sort((a, b) => a - b);
  const used = inAny(targets.flatMap((target) => target.used));
  const dependentColumns = inAny(targets.flatMap((target) => target.dependent));
  const condition = targets.reduce((worst, target) => Math.max(worst, target.condition), 1);
  Object.assign(model.diagnostics, { rank: used.length, dependentColumns, condition });
  Object.assign(model.inference, { unidentified: dependentColumns.slice() });
  return model;
}
