import type { Matrix } from '../linalg/dense.ts';
import { isLinear, type Problem } from './problem.ts';

const TINY = { rows: 1200, cols: 60, components: 5 };

/** The first columns of a matrix, with its rows repeated or cut off. */
function resizedMatrix(x: Matrix, rows: number, cols: number): Matrix {
  const data = new (x.data.constructor as Float64ArrayConstructor)(rows * cols);
  for (let row = 0; row < Math.min(rows, x.rows); row++)
    data.set(x.data.subarray(row * x.cols, row * x.cols + cols), row * cols);
  for (let row = x.rows; row < rows; row += x.rows) data.copyWithin(row * cols, 0, x.rows * cols);
  return { data, rows, cols };
}

/** Repeating rows takes far less time than drawing as many, and costs a fit the same. */
export function withRows<P extends Problem>(problem: P, rows: number, cols = (problem.x as Matrix).cols): P {
  const x = resizedMatrix(problem.x as Matrix, rows, cols);
  if (!isLinear(problem)) return { ...problem, x };
  return { ...problem, x, y: resizedMatrix({ data: problem.y, rows: problem.y.length, cols: 1 }, rows, 1).data };
}

/** A corner of the problem, small enough for a software adapter. */
export function tinyOf<P extends Problem>(problem: P): P {
  const corner = withRows(problem, TINY.rows, Math.min((problem.x as Matrix).cols, TINY.cols));
  return isLinear(corner) ? corner : { ...corner, components: TINY.components };
}
