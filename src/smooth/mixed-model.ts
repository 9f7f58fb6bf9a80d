// A smooth as a mixed model. Straight lines and unpenalised columns are projected out, and each curve's kinks are
// rewritten as coordinates u whose penalty is ‖u‖². These are turned to the axes of their own Gram matrix, whose scales
// span many digits. That takes wide arithmetic once, and leaves a problem that float64 solves at any λ.

import { floats, tabulate } from '../base/floats.js';
import { inTurn, type Steps } from '../base/steps.js';
import { addScaledWide, Wide, type WideArray, wideArray, widen } from '../base/wide.js';
import { copyLargeWide } from '../linalg/copies.js';
import { dotWideRows, rowOf } from '../linalg/dense.js';
import { eigen } from '../linalg/eigen.js';
import { wideCholesky } from '../linalg/wide-cholesky.js';
import { onBothSides } from '../moments/change-range.js';
import type { System } from '../regression/system.js';
import type { Gap, Polygon, Roughness } from './roughness.js';

/** A spline part of the basis, or its product with one other function. */
export interface Curve {
  readonly name: string;
  /** Its basis functions, in the spline's order. */
  readonly columns: readonly number[];
  readonly polygon: Polygon;
  /** The gaps that it is held straight across. */
  readonly bridges?: readonly Gap[];
}

/** Mean products of every curve's kinks, and then y, less what the unpenalised directions explain. */
export interface Projected {
  readonly matrix: WideArray;
  readonly size: number;
  /** The number of independent unpenalised directions, with the intercept. */
  readonly fixed: number;
}

/** One curve's coordinates under one penalty. */
export interface Axes {
  readonly roughness: Roughness;
  /** A row for each coordinate, which holds its kinks. */
  readonly rows: Float64Array;
  /** Each coordinate's mean square, largest first. */
  readonly values: Float64Array;
}

/** Square blocks, each on its own rows and columns, in a matrix that has `rest` on the rest of its diagonal. */
export function blockDiagonal(
  size: number,
  blocks: readonly [places: readonly number[], block: WideArray][],
  rest: number,
): WideArray {
  const [matrix, value] = [wideArray(size * size), new Wide()];
  for (let j = 0; j < size; j++) matrix.hi[j * (size + 1)] = rest;
  for (const [places, block] of blocks) {
    let at = 0;
    for (const row of places) for (const column of places) value.load(block, at++).store(matrix, row * size + column);
  }
  return matrix;
}

function picked(matrix: WideArray, stride: number, rows: readonly number[], cols: readonly number[]): WideArray {
  const from = (part: Float64Array) =>
    tabulate(
      rows.length * cols.length,
      (at) => part[rows[Math.floor(at / cols.length)] * stride + cols[at % cols.length]],
    );
  return { hi: from(matrix.hi), lo: from(matrix.lo) };
}

export function* project({ second, moments, intercept }: System, curves: readonly Curve[]): Steps<Projected> {
  const { size } = second;
  const change = blockDiagonal(
    size,
    curves.map(({ columns, polygon }) => [columns, polygon.hinges()]),
    1,
  );
  const hinged = yield* onBothSides(change, second.matrix, size);
  const kinks = curves.flatMap(({ columns, polygon }) => columns.slice(0, polygon.kinks));
  const wanted = [...kinks, moments.features];
  // A factor leaves out the columns whose diagonal entry is 0.
  const unpenalised = yield* copyLargeWide(hinged);
  for (let j = 0, at = 0; j < size; j++, at += size + 1)
    if (hinged.hi[at] < 0 || kinks.includes(j)) unpenalised.hi[at] = 0;
  const factor = yield* wideCholesky(unpenalised, size, moments.features, moments.count - Number(intercept));
  const { kept } = factor.triangle;
  const [matrix, across] = [picked(hinged, size, wanted, wanted), picked(hinged, size, wanted, kept)];
  for (const [i, column] of kept.length > 0 ? wanted.entries() : []) {
    const explaining = picked(yield* factor.solve(hinged, column * size), size, [0], kept);
    addScaledWide(matrix, i * wanted.length, yield* dotWideRows(explaining, across, kept.length), 0, wanted.length, -1);
  }
  return { matrix, size: wanted.length, fixed: kept.length + Number(intercept) };
}

/** `first` is the place of the curve's first kink among all of them. */
export function* axesOf({ matrix, size }: Projected, first: number, roughness: Roughness): Steps<Axes> {
  const { diagonal, below } = roughness;
  const count = diagonal.length;
  const own = Array.from({ length: count }, (_, i) => first + i);
  /** Turns each row from coordinates into kinks, by L⁻ᵀ. */
  const toKinks = (rows: Float64Array) =>
    inTurn(count, count, (row) => {
      const v = rowOf(rows, row, count);
      for (let i = count - 1; i >= 0; i--) v[i] = (v[i] - below[i] * (v[i + 1] ?? 0)) / diagonal[i];
    });
  const units = floats(count * count);
  for (let i = 0; i < count; i++) units[i * (count + 1)] = 1;
  yield* toKinks(units);
  const gram = yield* onBothSides(widen(units), picked(matrix, size, own, own), count);
  const { values, vectors: rows } = yield* eigen(gram.hi, count, () => count);
  yield* toKinks(rows);
  return { roughness, rows, values };
}

/** The mean products of all the curves' coordinates, and then y. */
export function gramOn({ matrix, size }: Projected, axes: readonly Axes[]): Steps<WideArray> {
  let end = 0;
  const blocks = axes.map(({ rows, values }): [number[], WideArray] => [Array.from(values, () => end++), widen(rows)]);
  return onBothSides(blockDiagonal(size, blocks, 1), matrix, size);
}
