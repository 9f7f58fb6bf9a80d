// Ridge on powers whose sizes differ by so many digits that no Gram matrix holds both them and the penalty.
// The series' Gram is well conditioned, and its factor restates the rows as a few: F for the powers, and z for y.
// Once F's rows fₖ are orthogonal, w = Σ fₖ·zₖ/(‖fₖ‖² + λ) at every λ, and no step has squared the powers' spread.

import type { Noise } from '../../backend/backend.js';
import { floats, tabulate } from '../../base/floats.js';
import { inTurn, ready, type Steps } from '../../base/steps.js';
import { addScaledWide, Wide, type WideArray, wideArray } from '../../base/wide.js';
import { timesRows } from '../../basis/sparse-products.js';
import { largestMagnitude, norm, normOfProducts, rowOf, sumOfProducts } from '../../linalg/dense.js';
import { makeRowsOrthogonal, ROW_COSINE } from '../../linalg/orthogonal-rows.js';
import { invertTriangle } from '../../linalg/substitution.js';
import { RANK_THRESHOLD, type WideFactor, wideCholesky } from '../../linalg/wide-cholesky.js';
import { COEFFICIENT_CONDITION } from '../rank.js';
import { type System, systemOf } from '../system.js';
import type { CallerMoments } from './caller-moments.js';
import {
  accuracyOf,
  freedomOf,
  logDeterminantOf,
  outrunsFloat64,
  type RidgePoint,
  residualNoise,
  ridgePull,
} from './point.js';

/** Rank times columns squared. The rotations then take some seconds. */
const MOST_WORK = 1e7;

export interface GradedPoint extends RidgePoint {
  /** T, where TᵀT = (C + λI)⁻¹. */
  whitening(): Steps<WideArray>;
}

interface Graded {
  /** That of the powers, whose noise is that of F and z. */
  readonly system: System;
  /** Each fₖ, followed by zₖ. */
  readonly rows: WideArray;
  /** Each ‖fₖ‖². */
  readonly values: WideArray;
  /** The mean squared residual with no penalty, and its error. */
  readonly least: number;
  readonly leastError: number;
  /** Whether some columns depend on others though there were rows to tell them apart. */
  readonly dependent: boolean;
}

/** Rows over the series' columns and y that have their Gram matrix, but for what no column explains of y. */
function rowsOf({ second: { matrix, size } }: System, { triangle: { kept }, lower }: WideFactor) {
  const [features, rank] = [size - 1, kept.length];
  const depth = lower.hi.length / features;
  const [rows, along, value] = [wideArray(rank * size), wideArray(rank), new Wide()];
  for (const [k, pivot] of kept.entries()) {
    for (let j = 0; j < features; j++) value.load(lower, j * depth + k).store(rows, k * size + j);
    value.load(matrix, features * size + pivot).addDot(lower, pivot * depth, along, 0, k, -1);
    value.divide(lower.hi[pivot * depth + k], lower.lo[pivot * depth + k]).store(along, k);
    value.store(rows, k * size + features);
  }
  return { rows, unexplained: value.load(matrix, size * size - 1).addDot(along, 0, along, 0, rank, -1).hi };
}

/** The error of each column of those rows. */
function* rowNoiseOf({ second, moments, deviation }: System, factor: WideFactor): Steps<Float64Array> {
  const { kept } = factor.triangle;
  const inverse = yield* invertTriangle(factor.triangle);
  const whitened = (bounds: Float64Array) => norm(inverse.map((entry, at) => entry * bounds[kept[at % kept.length]]));
  const { products, values } = second.noiseFrom(moments.noise);
  const sums = deviation.map((size, j) => products[j] + Math.sqrt(factor.rounding) * size);
  const bySums = whitened(sums);
  const share = bySums * bySums + 2 * whitened(values) + ROW_COSINE;
  return deviation.map((size, j) => share * size + bySums * sums[j] + values[j]);
}

function* decompose({ moments, series }: CallerMoments, intercept: boolean): Steps<Graded | undefined> {
  const { features } = moments;
  const [size, most] = [features + 1, moments.count - Number(intercept)];
  if (!series || !outrunsFloat64(moments) || Math.min(most, features) * features ** 2 > MOST_WORK) return undefined;
  const source = yield* systemOf(series.moments, { alpha: 0, intercept });
  const factor = yield* wideCholesky(source.second.matrix, size, features, most);
  const rank = factor.triangle.kept.length;
  const dependent = factor.dependent.length > 0 && rank < most;
  const { products } = source.second.noiseFrom(series.moments.noise);
  const isBlurred = (deviation: number, j: number) => deviation > 0 && products[j] > RANK_THRESHOLD * deviation;
  if (dependent && source.deviation.some(isBlurred)) return undefined;

  const found = rowsOf(source, factor);
  const rows = yield* timesRows(series.map, found.rows, size);
  if (!(yield* makeRowsOrthogonal(rows, size, features))) return undefined;
  const values = wideArray(rank);
  for (let k = 0; k < rank; k++) new Wide().addDot(rows, k * size, rows, k * size, features).store(values, k);

  const ofSeries = yield* rowNoiseOf(source, factor);
  const noise: Noise = {
    products: floats(size + 1),
    values: tabulate(size + 1, (j) => sumOfProducts(rowOf(series.map.hi, j, size), ofSeries)),
  };
  const plain = yield* systemOf(moments, { alpha: 0, intercept });
  const system = { ...plain, second: { ...plain.second, noiseFrom: () => noise } };
  if (rank === most) return { system, rows, values, least: 0, leastError: 0, dependent };
  const leastError = 2 * ofSeries[features] * source.deviation[features];
  return { system, rows, values, least: Math.max(found.unexplained, 0), leastError, dependent };
}

/** With fewer rows than columns, it is 1/√λ across all that they miss. */
function* whiteningAt({ rows, values, system }: Graded, ridge: Wide): Steps<WideArray> {
  const { size } = system.second;
  const [features, rank] = [size - 1, values.hi.length];
  const [whitening, value] = [wideArray(features * features), new Wide()];
  const inverseRoot = ({ hi, lo }: Wide) => new Wide(1).divide(hi, lo).sqrt();
  const outside = rank < features ? inverseRoot(ridge) : new Wide();
  for (let j = 0; j < features; j++) outside.store(whitening, j * size);
  for (let k = 0; k < rank; k++) {
    const gain = inverseRoot(value.load(values, k).add(ridge.hi, ridge.lo)).add(-outside.hi, -outside.lo);
    yield* inTurn(features, 8 * features, (j) => {
      value
        .load(rows, k * size + j)
        .divide(values.hi[k], values.lo[k])
        .multiply(gain.hi, gain.lo);
      addScaledWide(whitening, j * features, rows, k * size, features, value.hi, value.lo);
    });
  }
  return whitening;
}

/** The roots of the diagonal of (C + λI)⁻¹, or bounds on them. */
function leewayAt({ rows, values, system }: Graded, ridge: number): Float64Array {
  const { size } = system.second;
  const rank = values.hi.length;
  if (rank < size - 1) return tabulate(size, (j) => (j < size - 1 ? 1 / Math.sqrt(ridge) : 0));
  const gains = values.hi.map((value) => 1 / Math.sqrt(value) / Math.sqrt(value + ridge));
  const column = (j: number) => tabulate(rank, (k) => rows.hi[k * size + j]);
  return tabulate(size, (j) => (j < size - 1 ? normOfProducts(column(j), gains) : 0));
}

function pointAt(graded: Graded, alpha: number, tolerance: number): GradedPoint {
  const { system, rows, values } = graded;
  const { moments, second, deviation, intercept } = system;
  const [{ size }, { features }] = [second, moments];
  const ridge = new Wide(alpha).divide(moments.weight.hi[0], moments.weight.lo[0]);
  const [terms, sum, share] = [wideArray(size), new Wide(), new Wide()];
  let residualSquare = graded.least;
  for (let k = 0; k < values.hi.length; k++) {
    sum.load(values, k).add(ridge.hi, ridge.lo);
    share.load(rows, k * size + features).divide(sum.hi, sum.lo);
    addScaledWide(terms, 0, rows, k * size, features, share.hi, share.lo);
    residualSquare += (ridge.hi * share.hi) ** 2;
  }
  terms.hi[features] = -1;
  const leeway = leewayAt(graded, ridge.hi);
  const noise = second.noiseFrom(moments.noise);
  const point: GradedPoint = {
    system,
    terms,
    residualSquare,
    leeway,
    rounding: floats(size),
    leftover: 0,
    pull: ridgePull(ridge.hi, terms.hi, leeway),
    coversCoefficients: true,
    gradientNorm: (gradient) => sumOfProducts(leeway, gradient),
    squareError(_, move) {
      const shift = move + residualNoise(terms, noise).values;
      return graded.leastError + shift * (2 * Math.sqrt(residualSquare) + shift);
    },
    freedom: () => ready({ ...freedomOf(values.hi, ridge.hi, moments.count - Number(intercept)), error: 0 }),
    logDeterminant: { value: logDeterminantOf(values.hi, ridge.hi), error: 0 },
    drift: () => (2 * norm(noise.values.subarray(0, features))) / Math.sqrt(Math.min(...values.hi)),
    whitening: () => whiteningAt(graded, ridge),
  };
  const hopeless = largestMagnitude(leeway.map((root, j) => root * deviation[j])) > COEFFICIENT_CONDITION;
  return { ...point, coversCoefficients: !hopeless || (!graded.dependent && accuracyOf(point).error <= tolerance) };
}

/** The ridge at any α. Undefined unless the Moments are those of powers, in more digits than float64 has. */
export function* gradedRidge(
  caller: CallerMoments,
  { intercept, tolerance }: { intercept: boolean; tolerance: number },
): Steps<((alpha: number) => GradedPoint) | undefined> {
  const graded = yield* decompose(caller, intercept);
  return graded && ((alpha) => pointAt(graded, alpha, tolerance));
}
