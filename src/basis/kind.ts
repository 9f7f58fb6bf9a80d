// What the library must know of each kind of basis, and the checks that several kinds share.
import { GramianError } from '../base/errors.js';
import type { Rule } from '../rows/options.js';
import type { Schema } from '../rows/schema.js';
import type { BasisProgram } from './program.js';

/** No fit has more columns. */
export const MAX_FUNCTIONS = 8192;

/** The least and the greatest value. */
export type Range = readonly [number, number];

export interface Kind<Basis> {
  /** Whether these fields, which may have come from a file, describe a basis. */
  isValid(basis: Basis): boolean;
  /** The basis with all that it takes from the data fixed. `rangeOf` may cost a pass over the rows. */
  place?(basis: Basis, inputs: number, rangeOf: (input: number) => Range, schema?: Schema): Basis;
  /** For a basis that has been placed. */
  program(basis: Basis, inputs: number): BasisProgram | undefined;
  /** A name for each function of the inputs with these names. */
  names(basis: Basis, inputs: readonly string[], count: number): string[];
  /** Set for functions of one input that, given several, are repeated for each. */
  readonly additive?: boolean;
}

export function anInteger(least: number, greatest: number): Rule {
  const accepts = (value: unknown) => Number.isInteger(value) && Number(value) >= least && Number(value) <= greatest;
  return [`an integer from ${least} to ${greatest}`, accepts];
}

export const aCount = /* @__PURE__ */ anInteger(1, MAX_FUNCTIONS);
export const aLength: Rule = [
  'a positive number within 1e±200',
  (value) => typeof value === 'number' && value > 1e-200 && value < 1e200,
];

/** Whether a value is a list that is not empty, and whose entries all pass. */
export function isListOf(value: unknown, accepts: (entry: never) => boolean, length?: number): boolean {
  return (
    Array.isArray(value) &&
    value.length > 0 &&
    value.length === (length ?? value.length) &&
    // Unlike every(), this visits holes.
    value.findIndex((entry) => !accepts(entry as never)) < 0
  );
}

export const isNumbers = (value: unknown, length?: number) => isListOf(value, Number.isFinite, length);
export const isRows = (value: unknown) => isListOf(value, (row) => isNumbers(row, (value as number[][])[0]?.length));
export const isRange = (value: unknown) => isNumbers(value, 2) && (value as Range)[0] <= (value as Range)[1];
export const isDomain = (value: unknown) => isRange(value) && (value as Range)[0] < (value as Range)[1];

/** Whether each field that is present passes its rule. */
export function follows(basis: object, rules: Record<string, Rule>): boolean {
  return Object.entries(basis).every(([key, value]) => value === undefined || (rules[key]?.[1](value) ?? true));
}

export function checkInputs(kind: string, needed: number | undefined, inputs: number): void {
  if (needed === inputs) return;
  const takes = needed ? `takes ${needed} of x's columns` : 'has not been placed on any data';
  throw new GramianError('SHAPE', `This ${kind} basis ${takes}, but is given ${inputs}. Choose them with join().`);
}

export function checkCount(count: number): number {
  if (count <= MAX_FUNCTIONS) return count;
  throw new GramianError(
    'TOO_WIDE',
    `This basis has ${count} functions, and the limit is ${MAX_FUNCTIONS}. Use fewer.`,
  );
}

/** `count` values from one end of a range to the other. A range of one point is widened around it. */
export function evenlySpaced([least, greatest]: Range, count: number): number[] {
  const margin = least === greatest ? Math.abs(least) || 1 : 0;
  const [first, last] = [least - margin, greatest + margin];
  if (count === 1) return [first / 2 + last / 2];
  return Array.from({ length: count }, (_, i) => (i < count - 1 ? first + i * ((last - first) / (count - 1)) : last));
}

/** A name such as `log(a,b)`. */
export function applied(label: string, inputs: readonly string[]): string {
  return `${label}(${inputs.length > 3 ? [inputs[0], '…', inputs.at(-1)] : inputs})`;
}

export function numbered(label: string, inputs: readonly string[], count: number): string[] {
  return Array.from({ length: count }, (_, index) => applied(label + index, inputs));
}
