import { expect } from 'chai';
import { type Basis, fitLinear, type LinearModel } from 'gramian';
import type { Context } from '../contract/case.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { range } from '../support/arrays.ts';
import { expectLinearContract } from '../support/linear.ts';
import { Random } from '../support/random.ts';

export type BasisProblem = Omit<LinearProblem, 'basis'> & { basis: Basis };

/** Uniform columns, each passed through its own function, and a smooth noisy target of the uniform values. */
export function sample(rows: number, ...columns: ((uniform: number) => number)[]): { x: number[][]; y: number[] } {
  const random = new Random(rows + columns.length);
  const uniform = range(rows, () => columns.map(() => random.uniform()));
  return {
    x: uniform.map((row) => row.map((value, j) => columns[j](value))),
    y: uniform.map(([a, b = 0.5, c = 0]) => Math.sin(5 * a) + a * b - c * c + 0.1 * random.normal()),
  };
}

export const unit = (value: number) => value;
export const indicator = (value: number) => Number(value > 0.6);
/** A month of milliseconds in 2023. */
export const timestamp = (value: number) => Math.round(1.7e12 + 2.6e9 * value);

/** Holds a model to the accuracy contract, against the exact values of the functions that it describes. */
export function expectBasisContract(context: Context, problem: BasisProblem, model: LinearModel, tolerance?: number) {
  return expectLinearContract(context, { ...problem, basis: { kind: 'placed', basis: model.basis } }, model, tolerance);
}

export async function checkedBasisFit(context: Context, problem: BasisProblem, tolerance?: number) {
  const { x, y, ...settings } = problem;
  const model = await fitLinear(x, y, { ...settings, ...context.options, tolerance });
  expect(model.diagnostics.backend).to.equal(context.backend);
  await expectBasisContract(context, problem, model, tolerance);
  return model;
}
