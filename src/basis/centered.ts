// What bases of the form f((x − center)/width) have in common.
import { GramianError } from '../base/errors.js';
import { EPSILON_64 } from '../base/numbers.js';
import { Wide } from '../base/wide.js';
import type { MatrixInput } from '../rows/matrix.js';
import { anObject, checkOptions, invalidOption, type Rule } from '../rows/options.js';
import { readFinite, toTable } from '../rows/table.js';
import { EXP_TABLE_STEPS, expTable } from './exp-table.js';
import { aCount, aLength, checkInputs, evenlySpaced, follows, isDomain, isListOf, isRows, type Range } from './kind.js';
import type { BasisProgram, Family, Pieces } from './program.js';

type Domain = Range | readonly Range[];
/** One for all the inputs, or one each. */
type Width = number | readonly number[];

/** Columns whose ranges differ by no more than this factor are taken to be in the same units. */
const ALIKE = 2;

export type CenteredOptions =
  | {
      /** One number a basis function for a single input, or one row of coordinates each for several. */
      centers: MatrixInput;
      width: Width;
    }
  | {
      /** This many centres are spread evenly over the domain. */
      count: number;
      /** The default follows from the centres' spacing. */
      width?: Width;
      /** `[least, greatest]`, or one such pair an input. The default is the range of the data. */
      domain?: Domain;
    };

/** A model's basis has `centers` and `width`, however it was asked for. */
export interface Centered {
  /** One row of coordinates a basis function. */
  readonly centers?: readonly (readonly number[])[];
  readonly width?: Width;
  readonly count?: number;
  readonly domain?: Domain;
}

type Placed = Required<Pick<Centered, 'centers' | 'width'>>;

/** What tells one such function from another. Distances are in widths. */
export interface Profile {
  readonly kernel: 'gaussians' | 'sigmoids';
  /** The kernels work in base 2, with rate/width as the factor on x − center. */
  rate(): Wide;
  /** The default width over the centres' spacing. */
  readonly overlap: number;
  /** Past this distance the function is constant to 1e-17. */
  readonly reach: number;
  /** Over this distance, interpolation of degree 9 is good to 1.5e-14. */
  readonly piece: number;
}

const aDomain: Rule = [
  '[least, greatest], or one such pair an input',
  (value) => isDomain(value) || isListOf(value, isDomain),
];
const aWidth: Rule = [
  `${aLength[0]}, or one for each of several inputs`,
  (value) => aLength[1](value) || (isListOf(value, aLength[1]) && (value as number[]).length > 1),
];
const rules = { count: aCount, width: aWidth, domain: aDomain };

export function isCentered(basis: Centered): boolean {
  const { centers, width, count } = basis;
  return follows(basis, rules) && (centers === undefined ? !!count : isRows(centers) && !!width);
}

export function toCentered(caller: string, options: CenteredOptions): Centered {
  const given = options as Omit<Centered, 'centers'> & { centers?: MatrixInput };
  checkOptions(caller, given, { centers: anObject('an array of numbers or of rows'), ...rules });
  const { centers, count, domain } = given;
  const width = structuredClone(given.width);
  if (!centers) {
    if (!count) throw invalidOption(caller, 'count', `${aCount[0]}, unless centers are given`, count);
    return { count, ...(width && { width }), ...(domain && { domain: structuredClone(domain) }) };
  }
  if (count || domain)
    throw invalidOption(caller, count ? 'count' : 'domain', 'absent beside centers', count ?? domain);
  if (!width) throw invalidOption(caller, 'width', aLength[0], width);
  const table = toTable('centers', centers);
  if (table.rows === 0) throw invalidOption(caller, 'centers', 'a list of at least one center', 'empty');
  const values = readFinite(table);
  const row = (_: unknown, index: number) => Array.from(values.subarray(index * table.cols, (index + 1) * table.cols));
  return { centers: Array.from({ length: table.rows }, row), width };
}

/**
 * Any number of points that fill a box evenly: multiples of the powers of 1/g, modulo 1, where g^(d + 1) = g + 1.
 * Engines differ in the last place of `**`, which rounding to f32 hides.
 */
function fillBox(ranges: Range[], count: number): { centers: number[][]; spacing: Width } {
  const inputs = ranges.length;
  let g = 2;
  for (let step = 0; step < 40; step++) g = (1 + g) ** (1 / (inputs + 1));
  const sides = ranges.map(([least, greatest]) => greatest - least);
  const steps = sides.map((_, input) => Math.fround(g ** -(input + 1)));
  const centers = Array.from({ length: count }, (_, index) =>
    sides.map((side, input) => ranges[input][0] + side * ((0.5 + index * steps[input]) % 1)),
  );
  const side = Math.sqrt(sides.reduce((sum, each) => sum + each * each, 0) / inputs) || 1;
  const [perSide, varying] = [Math.fround(count ** (1 / inputs)), sides.filter(Boolean)];
  // With one width, a column in smaller units would count for nothing.
  const alike = Math.max(...varying) <= ALIKE * Math.min(...varying);
  return { centers, spacing: alike ? side / perSide : sides.map((each) => (each || side) / perSide) };
}

function fillLine([range]: Range[], count: number): ReturnType<typeof fillBox> {
  const [first, second] = evenlySpaced(range, count > 1 ? count : 3);
  return { centers: evenlySpaced(range, count).map((center) => [center]), spacing: second - first };
}

export function placeCentered<Basis extends Centered & { kind: string }>(
  basis: Basis,
  { overlap }: Profile,
  inputs: number,
  rangeOf: (input: number) => Range,
): Basis {
  const { kind, centers: given, count = 0, domain } = basis;
  if (given) return basis;
  const each = Array.isArray(domain?.[0]) ? (domain as Range[]) : undefined;
  checkInputs(kind, each?.length ?? inputs, inputs);
  const ranges = Array.from({ length: inputs }, (_, input) => each?.[input] ?? (domain as Range) ?? rangeOf(input));
  const { centers, spacing } = (inputs === 1 ? fillLine : fillBox)(ranges, count);
  const width =
    basis.width ?? (typeof spacing === 'number' ? overlap * spacing : spacing.map((each) => overlap * each));
  if (aWidth[1](spacing)) return { kind, centers, width } as unknown as Basis;
  throw new GramianError('OUT_OF_RANGE', `float64 cannot space ${count} centers over [${ranges[0]}]. Rescale x.`);
}

export function log2e(): Wide {
  return new Wide(Math.LOG2E, 2.0355273740931033e-17);
}

function inFixedPoint({ centers }: Placed, shape: Family['shape'], rates: readonly number[]): Family {
  const origin = centers[0].map((_, input) => centers.reduce((sum, center) => sum + center[input] / centers.length, 0));
  const coordinates = centers
    .flat()
    .map((value, index) => (value - origin[index % origin.length]) * rates[index % origin.length]);
  const farthest = coordinates.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0);
  const error = 2 ** -45 + (2 ** -47 + 4 * EPSILON_64 * farthest) * origin.length;
  // Inputs are clamped to ±2¹⁴, which changes nothing so long as every centre is far inside that.
  const reach = farthest < 2 ** 13 ? Number.POSITIVE_INFINITY : -1;
  const constants = [...expTable().subarray(0, EXP_TABLE_STEPS), ...coordinates];
  const axes = origin.map((value, input) => ({ input, origin: value, rate: rates[input] }));
  return { shape, count: centers.length, axes, constants, reach, radius: () => 0.5, error: () => error };
}

function piecesOf({ centers }: Placed, width: number, { reach, piece }: Profile): Pieces {
  let [least, greatest] = [centers[0][0], centers[0][0]];
  for (const [center] of centers) [least, greatest] = [Math.min(least, center), Math.max(greatest, center)];
  const first = least - reach * width;
  const count = Math.ceil((greatest + reach * width - first) / (piece * width));
  return { count, edge: (index) => first + index * piece * width, degree: 9, error: 1.5e-14 };
}

export function centeredProgram(given: Centered & { kind: string }, profile: Profile, inputs: number): BasisProgram {
  checkInputs(given.kind, given.centers?.[0].length, inputs);
  const basis = given as Placed;
  const { centers, width } = basis;
  const widths = typeof width === 'number' ? Array<number>(inputs).fill(width) : width;
  checkInputs(given.kind, widths.length, inputs);
  const rates = widths.map((each) => profile.rate().divide(each));
  const count = centers.length;
  const parameters = new Float64Array((2 + count) * inputs);
  parameters.set(rates.flatMap(({ hi, lo }) => [hi, lo]));
  for (let index = 0; index < count; index++) {
    for (let input = 0; input < inputs; input++) parameters[2 * inputs + input * count + index] = centers[index][input];
  }
  return {
    count,
    kernel: profile.kernel,
    parameters,
    table: expTable(),
    // A small value has a large exponent, whose rounding it inherits.
    error: (_, rms, wide) => rms && rms * (wide ? 1e-24 : 3 * EPSILON_64 * (1 + Math.abs(Math.log(rms)))),
    fixedPoint: () => [
      inFixedPoint(
        basis,
        profile.kernel,
        rates.map(({ hi }) => hi),
      ),
    ],
    pieces: inputs === 1 ? () => piecesOf(basis, widths[0], profile) : undefined,
  };
}
