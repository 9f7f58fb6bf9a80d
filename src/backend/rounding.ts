// The error model of the kernels. docs/accuracy.md derives it, and the property tests hold it to the truth.
import { floats, tabulate } from '../base/floats.js';
import { EPSILON_32, EPSILON_64 } from '../base/numbers.js';
import type { Noise } from './backend.js';
import { type Design, isWeighted } from './design.js';
import type { Precision } from './diagnostics.js';

/** Rows summed in a kernel's own type before the sum moves to something wider. */
export const RUN_ROWS = 128;

/** Standard deviations of a random error that an estimate allows for. */
export const SAFETY = 5;

/**
 * The relative standard deviation of one run's f32 sum at its worst, when every term is the same. Each run and
 * column has a random gain of its own, so these errors are independent whatever the data, and they average out.
 */
const F32_RUN_ERROR = 0.15 * RUN_ROWS * EPSILON_32;

/**
 * The same for one block on the CPU, in roundings. A lane sums half a run's terms, and the rest is for the sums of
 * lanes and of blocks. An f32 block has two runs' rows, so both backends come to the same bound.
 */
const BLOCK_ERROR = (0.15 * RUN_ROWS) / Math.SQRT2;

/** Equal terms make float64 errors add up too, and nothing randomises those. */
export const F64_ERROR = 96 * EPSILON_64;

/** By the number of slices a value. */
const EXTENDED_ERRORS = [1e-21, 1e-28, 4e-31];

/** The standard deviation of random rounding to an integer, at its worst. */
export const QUANTUM = 0.5;

/** The relative error of a dot product summed in f32, 16 terms by 16. */
export const F32_DOT_ERROR = 6 * EPSILON_32;
export const F64_DOT_ERROR = F64_ERROR;
export const WIDE_DOT_ERROR = 1e-30;

/** The relative error of `ProductPass.energy`. In fixed point it is worst where one value holds all of it. */
export function energyError(precision: Precision): number {
  const errors: Partial<Record<Precision, number>> = { f32: F32_DOT_ERROR, i32: 1e-8, i64: 1e-11 };
  return errors[precision] ?? F64_DOT_ERROR;
}

/** A factor from about 1 to 2, whose low bits are all random. */
export function randomGain(random: () => number): number {
  return 1.5 + 0.28 * random();
}

/** `Noise.products` of an f32 column, from the sum of the squares of its runs' energies. */
export function f32ProductNoise(squaredEnergies: number): number {
  return Math.sqrt(SAFETY * F32_RUN_ERROR * Math.sqrt(squaredEnergies));
}

/** `Noise.products` of a column whose blocks had random gains on the CPU, from its `blockSizes`. */
export function blockProductNoise(size: number, epsilon: number): number {
  return Math.sqrt(SAFETY * BLOCK_ERROR * epsilon) * size;
}

/** The share by which a Gram matrix's diagonal is raised, so that its float64 Cholesky factor exists. */
export function diagonalShift(width: number): number {
  return 128 * width * EPSILON_64;
}

/** The relative error of a value from which forward substitution has taken `terms` terms. */
export function substitutionError(terms: number): number {
  return SAFETY * 0.4 * EPSILON_64 * Math.sqrt(terms + 2);
}

/** The relative error of shifting and weighting a value, which no gain makes random. */
export function packingError({ data }: Design): number {
  return (data.weights ? 3 : 1) * EPSILON_64;
}

/**
 * `Noise.products` of a preconditioned column. The raised diagonal leaves the shortest directions unimproved, and
 * the bound on the values is included because ranks are judged by this one alone.
 */
export function preconditionedProducts(values: number, norm: number, width: number): number {
  return values + Math.sqrt(values * diagonalShift(width)) * Math.sqrt(norm);
}

/** The preconditioned rung's `Noise.values` on evenly sized data, as a share of a column's deviation. */
export function typicalPreconditionedError(design: Design): number {
  const runs = Math.max(1, design.data.rows / RUN_ROWS);
  // A sample's factor leaves Z′ a little short of orthogonal.
  const summing = (3 * SAFETY * BLOCK_ERROR * EPSILON_64) / Math.sqrt(runs);
  return 1.2 * (summing + substitutionError(design.width) / runs ** 0.25 + packingError(design));
}

/** The relative error of Gram entries summed in f32, on `rows` rows of evenly sized data. */
export function f32Rounding(rows: number): number {
  return (SAFETY * F32_RUN_ERROR) / Math.sqrt(Math.max(1, rows / RUN_ROWS));
}

/** The same where each value is cut into exact slices. With none, the sums are plain float64. */
export function slicedRounding(slices: number, rows: number): number {
  return slices ? Math.max(EXTENDED_ERRORS[slices - 1], 4e-32 * Math.sqrt(rows / RUN_ROWS)) : F64_ERROR;
}

/** The noise of sums with this relative error, in mean products of columns with these deviations. */
export function summingNoise(rounding: number, deviation: Float64Array): Noise {
  const root = Math.sqrt(1.2 * rounding);
  const products = tabulate(deviation.length + 1, (j) => root * (deviation[j] ?? 1));
  return { products, values: floats(products.length) };
}

/** The bits that the GPU's f32 kernel rounds away from a 32-bit value, and that the second word of a 64-bit one adds. */
const F32_DROPPED_BITS = 7;
export const LOW_WORD_BITS = 30;

/** The standard deviation of a GPU kernel's rounding of its values, in units of a 32-bit value. */
export function valueStep(precision: Precision): number {
  if (precision === 'i8') return 0;
  return QUANTUM * 2 ** (precision === 'f32' ? F32_DROPPED_BITS : precision === 'i64' ? -LOW_WORD_BITS : 0);
}

/** `Noise.values` of Moments from the GPU, as a share of the largest value that a column's scale has room for. */
export function typicalValueError(precision: Precision, rows: number): number {
  return (SAFETY * valueStep(precision)) / 2 ** 31 / Math.sqrt(rows) + (precision === 'i8' ? 0 : 2 * REAL_ERROR);
}

/** The relative error of a sum or a product in shaders/lib/real.wgsl. It truncates, so these errors need not cancel. */
export const REAL_ERROR = 2 ** -60;

/** A bound on the norm of the error that the GPU makes in shifting and weighting a column, and in cutting it to 64 bits. */
export function fixedPointError(design: Design, norm: number, unit: number, count: number): number {
  return (isWeighted(design) ? 4 : 1) * REAL_ERROR * norm + 2 ** -LOW_WORD_BITS * unit * Math.sqrt(count);
}

/** What subtracting φ·anchor on the GPU adds to each target's error, given the norms and errors of the columns. */
export function anchorError({ anchor, features, width, shift }: Design, norms: Float64Array, errors: Float64Array) {
  const added = new Float64Array(width);
  anchor?.forEach((coefficient, at) => {
    const j = at % features;
    const unshifted = norms[j] + Math.abs(shift[j]) * norms[width - 1];
    added[features + (at - j) / features] +=
      Math.abs(coefficient) * (errors[j] + (features + 2) * REAL_ERROR * unshifted);
  });
  return added;
}

/** `Noise.products` of exact totals, of which those of each block have been added to a double-double sum. */
export function foldingNoise(energy: number, blocks: number): number {
  return Math.sqrt((1e-30 + 5e-32 * blocks) * energy);
}

/** Of the columns of Z in fixed point. */
interface FixedColumns {
  readonly unit: Float64Array;
  readonly energy: Float64Array;
  readonly integerEnergy: Float64Array;
}

/**
 * `ProductPass.rounding` on the GPU. A vector's entries, each times its column's unit, are rounded at random to 30 bits
 * of the largest, or to 60. So are the scores, before a second product.
 */
export function fixedDotError(precision: Precision, vectors: Float64Array, columns: FixedColumns): number {
  const { unit, energy, integerEnergy } = columns;
  let worst = 0;
  for (let start = 0; start < vectors.length; start += unit.length) {
    let largest = 0;
    let terms = 0;
    let integers = 0;
    for (let j = 0; j < unit.length; j++) {
      const size = Math.abs(vectors[start + j] * unit[j]);
      if (size > largest) largest = size;
    }
    for (let j = 0; largest > 0 && j < unit.length; j++) {
      const share = (vectors[start + j] * unit[j]) / largest;
      terms += share * share * energy[j];
      if (vectors[start + j] !== 0) integers += integerEnergy[j];
    }
    if (integers > 0) worst = Math.max(worst, Math.sqrt(integers / terms));
  }
  return SAFETY * valueStep(precision) * 2 ** -30 * (1 + worst) + 4 * EPSILON_64;
}
