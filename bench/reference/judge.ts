import { columnMeans, type Dense, dot, subtractFromRows } from '../linalg/dense.ts';
import { multiplyTransposed } from '../linalg/products.ts';
import { type Answer, isLinear, type LinearFit, type PcaFit, type Problem, toFloat64 } from '../problems/problem.ts';
import { cached } from './cache.ts';
import { coefficientError, fittedValueError, linearReference } from './linear.ts';
import { pcaError, pcaReference } from './pca.ts';

export interface Score {
  digits: number;
  /** For least squares, where `digits` judges the coefficients. */
  fittedDigits?: number;
}

export type Judge = (answer: Answer) => Score;

const MAX_DIGITS = 15;

function digitsOf(error: number): number {
  return error < 1 ? Math.min(MAX_DIGITS, -Math.log10(error)) : 0;
}

/** What the answer's own model gives for x in float64. The fit's error is judged by the fitting tasks. */
function expectedOutput(x: Dense, fit: LinearFit | PcaFit): Dense {
  if ('components' in fit) return multiplyTransposed(subtractFromRows(x, fit.mean), fit.components);
  const { data } = multiplyTransposed(x, { data: fit.coefficients, rows: 1, cols: x.cols });
  return { data: data.map((value) => value + fit.intercept), rows: x.rows, cols: 1 };
}

/** RMS error over the deviation of the output. */
function outputError(x: Dense, { fit, output = new Float64Array() }: Answer): number {
  const expected = expectedOutput(x, fit);
  const errors = expected.data.map((value, i) => output[i] - value);
  const spread = subtractFromRows(expected, columnMeans(expected)).data;
  return Math.sqrt(dot(errors, errors) / dot(spread, spread));
}

/** Counts correct digits in the measures of the accuracy contract, with no code from the library. */
export function judgeFor(problem: Problem): Judge {
  if (problem.task === 'predict' || problem.task === 'transform') {
    return (answer) => ({ digits: digitsOf(outputError(toFloat64(problem.x), answer)) });
  }
  if (isLinear(problem)) {
    const reference = cached(linearReference, problem);
    return ({ fit }) => ({
      digits: digitsOf(coefficientError(reference, fit as LinearFit)),
      fittedDigits: digitsOf(fittedValueError(reference, fit as LinearFit)),
    });
  }
  const reference = cached(pcaReference, problem);
  return ({ fit }) => ({ digits: digitsOf(pcaError(reference, fit as PcaFit)) });
}
