// The model at one α.

import type { Steps } from '../base/steps.js';
import type { LinearFields, LinearModel } from '../regression/model.js';
import { solveByDescent } from '../regression/penalty/descent-fit.js';
import { solveRidge } from '../regression/penalty/ridge-fit.js';
import type { Solution } from '../regression/solution.js';
import { toModel } from '../regression/to-model.js';
import { type Inputs, mapOutcome, type Outcome } from './task.js';

function outcomeOf(solution: Solution, labels: Partial<LinearFields>): Outcome<LinearModel> {
  return mapOutcome(solution, (each) => {
    const { error, errorUnder, guess } = each;
    return { error, errorUnder, guess, result: () => toModel(each, labels) as Steps<LinearModel> };
  });
}

/** `alpha` is that of `fitLinear`. */
export function* ridgeFit(inputs: Inputs, alpha: number, labels = {}): Steps<Outcome<LinearModel>> {
  return outcomeOf(yield* solveRidge(inputs.moments, { ...inputs, alpha }, inputs.small), labels);
}

export function* elasticNetFit(inputs: Inputs, alpha: number, l1Ratio: number): Steps<Outcome<LinearModel>> {
  const { moments, positive, small } = inputs;
  if (alpha * l1Ratio === 0 && !positive)
    return yield* ridgeFit(inputs, alpha * moments.weight.hi[0], { alpha, l1Ratio });
  return outcomeOf(yield* solveByDescent(moments, { ...inputs, alpha }, { strength: alpha, l1Ratio }, small), {
    l1Ratio,
  });
}
