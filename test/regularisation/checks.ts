// Each call on the backend under test, held to the accuracy contract by the exact oracle.
import {
  elasticNetPath,
  fitElasticNet,
  fitElasticNetCV,
  fitRidgeCV,
  type LinearModel,
  type RidgeChoice,
  ridgePath,
} from 'gramian';
import type { Context } from '../contract/case.ts';
import type { ExactSolution } from '../oracle/least-squares.ts';
import { coefficientError, fittedValueError, interceptError, residualSumError } from '../oracle/linear-errors.ts';
import { toNumber } from '../oracle/real.ts';
import { toRows } from '../support/arrays.ts';
import { expectContract, type Measurement } from '../support/contract.ts';
import { toBasis } from '../support/linear.ts';
import { ExactPenalised, heldOutError, type PenalisedProblem, rowsWhere } from './oracle.ts';

type Options = Context['options'] & { tolerance?: number };
type Fit = Pick<LinearModel, 'intercept' | 'residualSumOfSquares'> & { coefficients: ArrayLike<number> };
type Claim = Pick<LinearModel['diagnostics'], 'covers' | 'errorEstimate'>;

export function argumentsOf<Extra>(
  { x, y, basis, weights, intercept, scale, positive }: PenalisedProblem,
  options: Extra,
) {
  return [
    x,
    y,
    {
      basis: toBasis(basis),
      weights,
      ...(intercept === false && { intercept }),
      ...(scale && { scale }),
      ...(positive && { positive }),
      ...options,
    },
  ] as const;
}

function measureFit(oracle: ExactPenalised, exact: ExactSolution, fit: Fit, claim: Claim): Measurement[] {
  const estimate = claim.errorEstimate;
  const residual = { name: 'residual sum', error: residualSumError(oracle, exact, fit.residualSumOfSquares), estimate };
  if (claim.covers !== 'coefficients') return [residual];
  return [
    residual,
    { name: 'coefficients', error: coefficientError(oracle, exact, fit.coefficients), estimate },
    { name: 'intercept', error: interceptError(oracle, exact, fit.intercept), estimate },
  ];
}

/** A sum of squares is judged against itself, down to 1e-29 of y's. */
function measureScore(oracle: ExactPenalised, found: number, exact: number, estimate: number): Measurement {
  const floor = 1e-29 * toNumber(oracle.deviations[oracle.size]) ** 2;
  return { name: 'score', error: found === exact ? 0 : Math.abs(found - exact) / Math.max(exact, floor), estimate };
}

function exactFit(oracle: ExactPenalised, alpha: number, l1Ratio?: number): ExactSolution {
  return l1Ratio === undefined ? oracle.ridge(alpha) : oracle.elasticNet(alpha, l1Ratio);
}

export async function expectModel(problem: PenalisedProblem, model: LinearModel, tolerance?: number): Promise<void> {
  const oracle = new ExactPenalised(problem);
  const exact = exactFit(oracle, model.alpha, model.l1Ratio);
  let estimate = model.diagnostics.errorEstimate;
  const fitted = await model.predict(problem.x, {
    backend: 'cpu',
    tolerance,
    onDiagnostics: ({ errorEstimate }) => {
      estimate += errorEstimate;
    },
  });
  const ofFitted = { name: 'fitted values', error: fittedValueError(oracle, exact, fitted), estimate };
  expectContract([...measureFit(oracle, exact, model, model.diagnostics), ofFitted], tolerance);
}

export async function checkedNet(problem: PenalisedProblem, options: Options & { alpha: number; l1Ratio: number }) {
  const model = await fitElasticNet(...argumentsOf(problem, options));
  await expectModel(problem, model, options.tolerance);
  return model;
}

/** With no `l1Ratio`, a ridge's. */
export async function checkedPath(
  problem: PenalisedProblem,
  options: Options & { alphas: number | number[]; l1Ratio?: number },
) {
  const path = await (options.l1Ratio === undefined ? ridgePath : elasticNetPath)(...argumentsOf(problem, options));
  const oracle = new ExactPenalised(problem);
  const measurements = toRows(path.coefficients).flatMap((coefficients, at) => {
    const alpha = path.alphas[at];
    const fit = { coefficients, intercept: path.intercepts[at], residualSumOfSquares: path.residualSumsOfSquares[at] };
    const ofFit = measureFit(oracle, exactFit(oracle, alpha, options.l1Ratio), fit, path.diagnostics);
    if (!('gcv' in path)) return ofFit;
    return [...ofFit, measureScore(oracle, path.gcv[at], oracle.gcv(alpha).gcv, path.diagnostics.errorEstimate)];
  });
  expectContract(measurements, options.tolerance);
  return path;
}

/** Refits each fold from its rows. `foldOf` has each row's fold, counted from 0. */
export async function expectChoice(
  problem: PenalisedProblem,
  foldOf: number[],
  choice: RidgeChoice,
  tolerance?: number,
) {
  const { model, alphas, foldErrors } = choice;
  const whole = new ExactPenalised(problem);
  const found = toRows(foldErrors as NonNullable<typeof foldErrors>);
  const measurements = [...new Set(foldOf)].flatMap((fold) => {
    const training = new ExactPenalised(
      rowsWhere(problem, (row) => foldOf[row] !== fold),
      whole,
    );
    const test = rowsWhere(problem, (row) => foldOf[row] === fold);
    return Array.from(alphas, (alpha, at) => {
      const exact = heldOutError(test, exactFit(training, alpha, model.l1Ratio));
      return measureScore(whole, found[at][fold], exact, model.diagnostics.errorEstimate);
    });
  });
  expectContract(measurements, tolerance);
  await expectModel(problem, model, tolerance);
}

/** With no `l1Ratio`, a ridge's. Rows take turns among three folds. */
export async function checkedChoice(
  problem: PenalisedProblem,
  options: Options & { alphas: number | number[]; l1Ratio?: number },
) {
  const folds = problem.y.map((_, row) => row % 3);
  const choose = options.l1Ratio === undefined ? fitRidgeCV : fitElasticNetCV;
  const choice = await choose(...argumentsOf(problem, { ...options, folds }));
  await expectChoice(problem, folds, choice, options.tolerance);
  return choice;
}
