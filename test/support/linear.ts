import { expect } from 'chai';
import {
  type FitLinearOptions,
  fitLinear,
  gaussian,
  identity,
  type LinearModel,
  load,
  polynomial,
  save,
  sigmoid,
} from 'gramian';
import type { Context } from '../contract/case.ts';
import type { BasisSpec } from '../oracle/design.ts';
import { ExactLeastSquares, type LinearProblem } from '../oracle/least-squares.ts';
import { coefficientError, fittedValueError, interceptError, residualSumError } from '../oracle/linear-errors.ts';
import { toNumber } from '../oracle/real.ts';
import { DEFAULT_TOLERANCE, expectContract, type Measurement } from './contract.ts';

/** The part of a model that the contract speaks of, which one of several targets can supply too. */
type Fit = Pick<LinearModel, 'intercept' | 'coefficients' | 'residualSumOfSquares' | 'diagnostics' | 'predict'>;

export function toBasis(spec: BasisSpec = { kind: 'identity' }) {
  switch (spec.kind) {
    case 'identity':
      return identity();
    case 'polynomial':
      return polynomial({ degree: spec.degree });
    case 'gaussian':
      return gaussian({ centers: spec.centers, width: spec.width });
    case 'sigmoid':
      return sigmoid({ centers: spec.centers, width: spec.width });
  }
}

export function fitProblem({ x, y, basis, ...settings }: LinearProblem, options: FitLinearOptions) {
  return fitLinear(x, y, { ...settings, ...options, basis: toBasis(basis) });
}

/** The contract narrows for dropped columns and for a condition above 1e9. Neither may be claimed without cause. */
function expectHonestScope(oracle: ExactLeastSquares, { dependentColumns, covers }: LinearModel['diagnostics']): void {
  for (const column of dependentColumns) {
    // The limit is 1e-12 of the largest direction, which can reach √M. The rest is room for choosing by pivots.
    const { length, rounding } = oracle.lostDirection(column, dependentColumns);
    expect(length, `direction lost with column ${column}`).to.be.below(Math.max(1e-10, rounding));
  }
  if (covers !== 'coefficients' && dependentColumns.length === 0) {
    expect(oracle.condition(), 'condition of a fit that covers only fitted values').to.be.above(1e8);
  }
}

/** Measures everything that the accuracy contract promises about a model. */
export async function measureLinear(
  problem: LinearProblem,
  model: Fit,
  predictOptions: Context['options'] & { tolerance?: number },
): Promise<Measurement[]> {
  const oracle = new ExactLeastSquares(problem);
  const { dependentColumns, covers, errorEstimate: estimate } = model.diagnostics;
  expectHonestScope(oracle, model.diagnostics);

  let predictEstimate = 0;
  const fitted = await model.predict(problem.x, {
    ...predictOptions,
    onDiagnostics: ({ errorEstimate }) => {
      predictEstimate = errorEstimate;
    },
  });
  const basic = oracle.solve(dependentColumns);
  // Wide arithmetic's 30 digits are too few for a nearly perfect fit that is nearly singular, or held to many digits.
  const share = () =>
    toNumber(basic.residualSumOfSquares) / toNumber(oracle.moments.products[oracle.size][oracle.size]);
  const excused =
    model.residualSumOfSquares === null &&
    (model.diagnostics.condition > 1e7 || share() * (predictOptions.tolerance ?? DEFAULT_TOLERANCE) < 1e-30);
  const measurements = [
    { name: 'fitted values', error: fittedValueError(oracle, basic, fitted), estimate: estimate + predictEstimate },
    {
      name: 'residual sum',
      error: excused ? 0 : residualSumError(oracle, basic, model.residualSumOfSquares),
      estimate,
    },
  ];
  if (covers !== 'coefficients') return measurements;
  const shortest = oracle.minimumNorm(dependentColumns);
  return [
    ...measurements,
    { name: 'coefficients', error: coefficientError(oracle, shortest, model.coefficients), estimate },
    { name: 'intercept', error: interceptError(oracle, shortest, model.intercept), estimate },
  ];
}

export async function expectLinearContract(
  { options }: Pick<Context, 'options'>,
  problem: LinearProblem,
  model: Fit,
  tolerance = DEFAULT_TOLERANCE,
): Promise<void> {
  expectContract(await measureLinear(problem, model, { ...options, tolerance }), tolerance);
}

/** Fits on the backend under test, and holds the model to the accuracy contract. */
export async function checkedFit(context: Context, problem: LinearProblem, tolerance?: number): Promise<LinearModel> {
  const model = await fitProblem(problem, { ...context.options, tolerance });
  expect(model.diagnostics.backend).to.equal(context.backend);
  await expectLinearContract(context, problem, model, tolerance);
  return model;
}

/** The intercept, then the coefficients. */
export function termsOf({ intercept, coefficients }: LinearModel): number[] {
  return [intercept, ...coefficients];
}

/** The model of one target, after it has been saved and loaded. */
export function reloaded(model: LinearModel): LinearModel {
  return load(save(model), { kind: 'linear' }) as LinearModel;
}
