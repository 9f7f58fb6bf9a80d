import MultivariateLinearRegression from 'ml-regression-multivariate-linear';
import { PolynomialRegression } from 'ml-regression-polynomial';
import { type LinearProblem, toFloat64, toRows } from '../problems/problem.ts';
import type { Contender } from './contender.ts';

/** The ready-made packages, for unweighted least squares on the inputs or on their powers. */
export const mlRegression: Contender = {
  prepare(problem) {
    const { x, y, basis } = problem as LinearProblem;
    const inputs = toFloat64(x);
    if (basis?.kind === 'polynomial') {
      return () => {
        const [intercept, ...coefficients] = new PolynomialRegression(inputs.data, y, basis.degree).coefficients;
        return { fit: { intercept, coefficients: Float64Array.from(coefficients) } };
      };
    }
    const [rows, targets] = [toRows(inputs), Array.from(y, (value) => [value])];
    return () => {
      const weights = new MultivariateLinearRegression(rows, targets, { statistics: false }).weights.flat();
      return { fit: { intercept: weights[inputs.cols], coefficients: Float64Array.from(weights.slice(0, -1)) } };
    };
  },
};
