// Ridge at every α from one eigendecomposition, which gives (C + λI)⁻¹ for any λ. Its error is relative to the
// largest eigenvalue, so the solutions are refined against C itself. Matrices have one row for each λ.

import { floats, tabulate } from '../base/floats.js';
import { EPSILON_64 } from '../base/numbers.js';
import { inTurn, ready, type Steps } from '../base/steps.js';
import { widen } from '../base/wide.js';
import { addScaled, combineRows, combineWideRows, dot, dotRows, norm, rowOf } from '../linalg/dense.js';
import {
  freedomOf,
  logDeterminantOf,
  outrunsFloat64,
  type RidgePoint,
  ridgePull,
  sumRounding,
} from '../regression/penalty/point.js';
import type { System } from '../regression/system.js';
import { withHeldBackResiduals } from './interpolation.js';
import { LOOSE_SPREAD } from './low-rank.js';
import type { Spectrum } from './spectrum.js';

/** The most of its error that one step of refinement may leave. */
const SLOWEST_CONTRACTION = 0.01;
/** What refinement aims to leave. */
const REFINED_ERROR = 1e-13;
/** Covers the rounding where a square along the eigenvectors is taken from the whole. */
const CANCELLATION = 16 * LOOSE_SPREAD * EPSILON_64;

function contractionAt({ values, beyond, error }: Spectrum, ridge: number): number {
  return error / Math.max(ridge + Math.min(values[values.length - 1], beyond.length > 0 ? 0 : values[0]), 0);
}

function freedomAt({ moments, intercept }: System, { values, beyond, error }: Spectrum, ridge: number) {
  // The rows allow no more eigenvalues than this to differ from 0.
  const most = moments.count - Number(intercept);
  const possible = values.subarray(0, most);
  const unseen = beyond.length > 0 && possible.length < most ? 1 / ridge : 0;
  return {
    ...freedomOf(possible, ridge, most),
    error: error * (norm(possible.map((value) => ridge / (value + ridge) / (value + ridge))) + unseen),
  };
}

/** √(gᵀ(C + λI)⁻¹g), from g and its coordinates along the eigenvectors. */
function inverseNorm({ values, beyond }: Spectrum, ridge: number, gradient: Float64Array, along: Float64Array): number {
  const within = norm(tabulate(values.length, (k) => along[k] / Math.sqrt(values[k] + ridge)));
  const whole = norm(tabulate(beyond.length, (at) => gradient[beyond[at]]));
  const outside = whole && whole * Math.sqrt(Math.max(1 - (norm(along) / whole) ** 2, 0) + CANCELLATION);
  return Math.hypot(within, outside && outside / Math.sqrt(ridge));
}

/** The roots of the diagonal of each (C + λI)⁻¹. */
function* leewaysOf({ values, vectors, beyond }: Spectrum, ridges: Float64Array, size: number): Steps<Float64Array> {
  const rank = values.length;
  const squares = floats(vectors.length);
  const spanned = floats(size);
  yield* inTurn(rank, 2 * size, (k) => {
    for (let j = 0, at = k * size; j < size; j++, at++) {
      squares[at] = vectors[at] * vectors[at];
      spanned[j] += squares[at];
    }
  });
  const inverses = tabulate(ridges.length * rank, (at) => 1 / (values[at % rank] + ridges[Math.floor(at / rank)]));
  const diagonals = yield* combineRows(inverses, squares, rank);
  ridges.forEach((ridge, i) => {
    for (const j of beyond) diagonals[i * size + j] += (Math.max(1 - spanned[j], 0) + CANCELLATION) / ridge;
  });
  return diagonals.map(Math.sqrt);
}

/** Newton steps from zero, and the gradients where they end: of the squares, of the whole, and that along the vectors. */
function* refine({ second, moments }: System, spectrum: Spectrum, ridges: Float64Array) {
  const { values, vectors, beyond } = spectrum;
  const { matrix, size } = second;
  const rank = values.length;
  const terms = floats(ridges.length * size);
  let ofSquares = floats(terms.length);
  for (let i = 0; i < ridges.length; i++) {
    terms[i * size + size - 1] = -1;
    addScaled(rowOf(ofSquares, i, size), rowOf(matrix.hi, size - 1, size), -1);
  }
  const contraction = contractionAt(spectrum, ridges[ridges.length - 1]);
  for (let left = 1; ; left *= contraction) {
    const gradients = ofSquares.slice();
    for (const [i, ridge] of ridges.entries()) addScaled(rowOf(gradients, i, size), rowOf(terms, i, size), ridge);
    const along = yield* dotRows(gradients, vectors, size);
    yield;
    if (left <= REFINED_ERROR) return { terms, ofSquares, gradients, along };
    ridges.forEach((ridge, i) => {
      const outside = beyond.length > 0 ? 1 / ridge : 0;
      for (let k = 0; k < rank; k++) along[i * rank + k] *= 1 / (values[k] + ridge) - outside;
      for (const j of beyond) terms[i * size + j] -= outside * gradients[i * size + j];
    });
    addScaled(terms, yield* combineRows(along, vectors, rank), -1);
    ofSquares = outrunsFloat64(moments)
      ? yield* combineWideRows(terms, matrix, size)
      : yield* combineRows(terms, matrix.hi, size);
  }
}

/** The solutions at the leading α, largest first, for as long as refinement converges. */
export function* spectralPoints(system: System, spectrum: Spectrum, alphas: Float64Array): Steps<RidgePoint[]> {
  const ridges = alphas
    .map((alpha) => alpha / system.moments.weight.hi[0])
    .filter((ridge) => contractionAt(spectrum, ridge) <= SLOWEST_CONTRACTION);
  if (ridges.length === 0) return [];
  const { size } = system.second;
  const rank = spectrum.values.length;
  const found = yield* refine(system, spectrum, ridges);
  const leeways = yield* leewaysOf(spectrum, ridges, size);
  const root = Math.sqrt(sumRounding(size, outrunsFloat64(system.moments)));
  const rounding = system.deviation.map((deviation) => root * deviation);
  const points = Array.from(ridges, (ridge, i): RidgePoint => {
    const terms = rowOf(found.terms, i, size);
    return {
      system,
      terms: widen(terms),
      among: { terms: found.terms, row: i },
      residualSquare: Math.max(dot(terms, rowOf(found.ofSquares, i, size)), 0),
      leeway: rowOf(leeways, i, size),
      rounding,
      leftover: inverseNorm(spectrum, ridge, rowOf(found.gradients, i, size), rowOf(found.along, i, rank)),
      pull: ridgePull(ridge, terms, rowOf(leeways, i, size)),
      coversCoefficients: true,
      gradientNorm: (gradient) =>
        inverseNorm(
          spectrum,
          ridge,
          gradient,
          tabulate(rank, (k) => dot(gradient, rowOf(spectrum.vectors, k, size))),
        ),
      logDeterminant: { value: logDeterminantOf(spectrum.values, ridge), error: size * contractionAt(spectrum, ridge) },
      freedom: () => ready(freedomAt(system, spectrum, ridge)),
    };
  });
  return yield* withHeldBackResiduals(system, spectrum, ridges, found.terms, points);
}
