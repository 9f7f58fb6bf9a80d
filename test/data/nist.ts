// NIST's Statistical Reference Datasets for linear least squares, against their certified values.
import { expect } from 'chai';
import { type FitLinearOptions, summarize } from 'gramian';
import { Matrix } from 'ml-matrix';
import type { Case } from '../contract/case.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { expectDigits } from '../support/expect.ts';
import { checkedFit, fitProblem } from '../support/linear.ts';
import { readReference } from './sources.ts';

export interface NistSet {
  name: string;
  problem: LinearProblem;
  /** The intercept comes first, if there is one. */
  certified: { coefficients: string[]; standardErrors: string[]; residualSd: string; rSquared: string };
}

export function readNistSets(): NistSet[] {
  const sets: (NistSet & LinearProblem & { degree: number | null })[] = JSON.parse(readReference('nist/nist.json'));
  expect(sets).to.have.lengthOf(11);
  return sets.map(({ name, x, y, intercept, degree, certified }) => ({
    name,
    problem: { x, y, intercept, basis: degree === null ? undefined : { kind: 'polynomial', degree } },
    certified,
  }));
}

async function expectCertified({ problem, certified }: NistSet, options: FitLinearOptions): Promise<void> {
  const { terms, residualSd, r2 } = summarize(await fitProblem(problem, options));
  const deviation = Matrix.columnVector(problem.y).standardDeviation();
  const estimates = terms.map((term) => term.estimate);
  const standardErrors = terms.map((term) => term.standardError);
  expectDigits(estimates, certified.coefficients.map(Number), 12.5, 'coefficients');
  expectDigits(standardErrors, certified.standardErrors.map(Number), 10, 'standard errors', deviation);
  expectDigits(residualSd, Number(certified.residualSd), 10, 'residualSd', deviation);
  expectDigits(r2, Number(certified.rSquared), 10, 'R²');
}

export function nistCases(): Case[] {
  return readNistSets().flatMap((set): Case[] => [
    {
      name: `${set.name} has 12.5 digits in its coefficients and 10 in its statistics`,
      // Only the CPU aims past the tolerance unasked.
      run: ({ backend, options }) =>
        expectCertified(set, backend === 'cpu' ? options : { ...options, tolerance: 1e-13 }),
    },
    {
      name: `${set.name} has those digits with no options at all`,
      backends: ['cpu'],
      run: () => expectCertified(set, {}),
    },
    {
      name: `${set.name} meets the contract`,
      run: async (context) => void (await checkedFit(context, set.problem)),
    },
  ]);
}
