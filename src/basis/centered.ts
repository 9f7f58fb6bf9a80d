// What bases of the form f((x − center)/width) have in common.
import { GramianError } from '../errors.js';
import type { MatrixInput } from '../input/matrix.js';
import { aNumber, anObject, checkOptions, invalidOption } from '../input/options.js';
import { readFinite, toTable } from '../input/table.js';
import { EPSILON_64 } from '../numbers.js';
import type { BasisKernel } from '../simd/kernels.js';
import { Wide } from '../wide/wide.js';
import type { BasisProgram, FixedPointProgram } from './program.js';

export interface CenteredOptions {
  /** One number a basis function for a single input, or one row of coordinates each for several. */
  centers: MatrixInput;
  width: number;
}

export interface Centered {
  /** One row of coordinates a basis function. */
  readonly centers: readonly (readonly number[])[];
  readonly width: number;
}

export function toCentered(caller: string, options: CenteredOptions): Centered {
  const rules = {
    centers: anObject('an array of numbers or of rows'),
    width: aNumber('a positive number', (value) => value > 1e-200 && value < 1e200),
  };
  checkOptions(caller, options, rules, ['centers', 'width']);
  const table = toTable('centers', options.centers);
  if (table.rows === 0) throw invalidOption(caller, 'centers', 'a list of at least one center', 'empty');
  const values = readFinite(table);
  const row = (_: unknown, index: number) => Array.from(values.subarray(index * table.cols, (index + 1) * table.cols));
  return { centers: Array.from({ length: table.rows }, row), width: options.width };
}

export function log2e(): Wide {
  return new Wide(Math.LOG2E, 2.0355273740931033e-17);
}

function inFixedPoint({ centers }: Centered, rate: number): FixedPointProgram {
  const origin = centers[0].map((_, input) => centers.reduce((sum, center) => sum + center[input] / centers.length, 0));
  const coordinates = Float64Array.from(
    centers.flat(),
    (value, index) => (value - origin[index % origin.length]) * rate,
  );
  const farthest = coordinates.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0);
  const error = 2 ** -45 + (2 ** -47 + 4 * EPSILON_64 * farthest) * origin.length;
  // Inputs are clamped to ±2¹⁴, which changes nothing so long as every centre is far inside that.
  const reach = farthest < 2 ** 13 ? Number.POSITIVE_INFINITY : -1;
  return { origin, rate, centers: coordinates, reach, span: 1, error: () => error };
}

/** The kernels work in base 2, with `rate`/width as the factor on x − center. */
export function centeredProgram(basis: Centered, inputs: number, kernel: BasisKernel, rate: Wide): BasisProgram {
  const { centers, width } = basis;
  if (centers[0].length !== inputs) {
    throw new GramianError(
      'SHAPE',
      `x has ${inputs} columns, but each of the basis's centers has ${centers[0].length}.`,
    );
  }
  rate.divide(width);
  const count = centers.length;
  const parameters = new Float64Array(2 + count * inputs);
  parameters.set([rate.hi, rate.lo]);
  for (let index = 0; index < count; index++) {
    for (let input = 0; input < inputs; input++) parameters[2 + input * count + index] = centers[index][input];
  }
  return {
    count,
    kernel,
    parameters,
    // A small value has a large exponent, whose rounding it inherits.
    error: (_, rms, wide) => rms && rms * (wide ? 1e-24 : 3 * EPSILON_64 * (1 + Math.abs(Math.log(rms)))),
    fixedPoint: () => inFixedPoint(basis, rate.hi),
  };
}
