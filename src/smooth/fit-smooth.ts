// Minimises  Σ sᵢ(yᵢ − φᵢw − b)² + Σ λⱼ∫fⱼ″²,  where fⱼ is each spline part of the basis, with every λ chosen by REML.

import type { Noise } from '../backend/backend.js';
import { mapSteps, type Steps } from '../base/steps.js';
import { bspline } from '../basis/bspline.js';
import type { Moments } from '../moments/moments.js';
import { withRows } from '../precision/open.js';
import { errorsOf } from '../regression/errors.js';
import type { LinearModel, SmoothCurve } from '../regression/model.js';
import { UNRESOLVED } from '../regression/penalty/point.js';
import { type Solution, solveLeastSquares } from '../regression/solution.js';
import { systemOf } from '../regression/system.js';
import { toModel } from '../regression/to-model.js';
import {
  checkFlatTarget,
  mapOutcome,
  type Outcome,
  outOfReach,
  type PenalisedOptions,
  penalisedRules,
  type RowOptions,
  runOnMoments,
  runOnRows,
  signatureOf,
  type Task,
} from '../regularisation/task.js';
import type { FitArguments } from '../rows/call.js';
import { bridgedIfWild } from './bridges.js';
import { curvesOf } from './curves.js';
import { chooseSmoothing, type Smoothing } from './smoothing.js';

export type SolveSmoothOptions = Omit<PenalisedOptions, 'scale'>;
/** The default `basis` is `bspline({ knots: 'quantile' })`. */
export interface FitSmoothOptions extends SolveSmoothOptions, RowOptions {}

/** A linear model whose spline parts are penalised for their curvature. */
export type SmoothModel = LinearModel & {
  readonly effectiveParameters: number;
  readonly smoothing: Float64Array;
  readonly curves: readonly SmoothCurve[];
};

const rules = () => ({ intercept: penalisedRules.intercept, tolerance: penalisedRules.tolerance });

function* modelOf(solution: Solution, fields: Partial<SmoothModel>, error: number): Steps<SmoothModel> {
  const model = (yield* toModel(solution, fields)) as SmoothModel;
  model.diagnostics.errorEstimate = error;
  return model;
}

function* outcomeOf(solution: Solution, { penalty, errorBeside, ...fields }: Smoothing): Steps<Outcome<SmoothModel>> {
  const { solved, moments } = solution;
  if (!solved) return outOfReach(solution);
  const own = yield* errorsOf(solved, moments.noise);
  const ofSmoothing = errorBeside(own);
  function* errorUnder(noise: Noise) {
    const errors = yield* errorsOf(solved as NonNullable<typeof solved>, noise, { forecastFrom: own });
    return (yield* solution.errorUnder(noise)) + errorBeside(errors);
  }
  const withSmoothing = (found: Solution) =>
    mapOutcome(found, (each) => {
      const error = each.error + ofSmoothing;
      return { moments, error, errorUnder, result: () => modelOf(each, fields, error) };
    });
  const { refine, refinedErrorUnder } = solution;
  if (!refine || !refinedErrorUnder) return withSmoothing(solution);
  // Points that lie on a curve leave a residual too small for float64 Moments, though those do settle λ.
  const refinable = {
    refinedErrorUnder: (noise: Noise) => mapSteps(refinedErrorUnder(noise), (error) => error + ofSmoothing),
    refine: () => mapSteps(refine(), (pass) => ({ ...pass, finish: () => mapSteps(pass.finish(), withSmoothing) })),
  };
  return { ...withSmoothing(solution), ...refinable };
}

const smoothTask: Task<SmoothModel> = {
  isPath: true,
  remedy: 'Remove columns that nearly repeat others, or values of x far from all the rest, or raise the tolerance.',
  *run({ moments, intercept, tolerance, small }) {
    const system = yield* systemOf(moments, { alpha: 0, intercept });
    for (let curves = curvesOf(moments); ; ) {
      const smoothing = yield* chooseSmoothing(system, curves);
      if (!smoothing) return outOfReach(UNRESOLVED);
      const penalised = curves.length > 0 ? { alpha: 1, penalty: smoothing.penalty } : { alpha: 0 };
      const solution = yield* solveLeastSquares(moments, { ...penalised, intercept, tolerance }, small);
      const { solved } = solution;
      const tamed = curves.map((curve) => (solved && !curve.bridges ? bridgedIfWild(curve, solved) : curve));
      if (tamed.every((curve, j) => curve === curves[j])) return yield* outcomeOf(solution, smoothing);
      curves = tamed;
    }
  },
};

/**
 * A smooth curve through a scatter, or a sum of curves for several features, with no settings. Categories stand as they
 * are. `predictIntervals` gives its bands.
 */
export function fitSmooth(...args: FitArguments<FitSmoothOptions>): Promise<SmoothModel> {
  const defaults = { basis: bspline({ knots: 'quantile' }) };
  return withRows({ ...signatureOf<FitSmoothOptions>('fitSmooth', rules()), defaults }, args, (rows) => {
    checkFlatTarget('fitSmooth', rows.design.data.y?.flat);
    return runOnRows('fitSmooth', rows, smoothTask);
  });
}

/** The fit that `fitSmooth` would give for the rows and the basis behind these Moments. */
export function solveSmooth(moments: Moments, options: SolveSmoothOptions = {}): SmoothModel {
  return runOnMoments({ caller: 'solveSmooth', rules: rules(), takes: 'whole' }, moments, options, () => {
    checkFlatTarget('solveSmooth', moments.flatTarget);
    return smoothTask;
  });
}
