import { GramianError } from '../base/errors.js';
import { EPSILON_64 } from '../base/numbers.js';
import { bindProgram } from './bind.js';
import type { JoinBasis } from './join.js';
import { checkCount } from './kind.js';
import { kindOf, type SimpleBasis } from './kinds.js';
import type { Axis, BasisProgram, Evaluation, Family, FixedPointProgram } from './program.js';
import { termsOf } from './terms.js';

const SMALL_FACTOR = 0.1;

/** A placed basis, and where its functions lie among all of them. */
export interface Section {
  readonly basis: SimpleBasis;
  readonly inputs: readonly number[];
  readonly program?: BasisProgram;
  readonly start: number;
  readonly count: number;
}

export function sectionsOf({ parts }: JoinBasis): Section[] {
  let end = 0;
  return parts.map(({ basis, inputs = [] }) => {
    const program = kindOf(basis).program(basis, inputs.length);
    const count = program?.count ?? inputs.length;
    end += count;
    return { basis, inputs, program, start: end - count, count };
  });
}

/** One of a part's functions, as a factor: its place among the join's functions, and the inputs that it reads. */
export interface Factor {
  readonly column: number;
  readonly inputs: readonly number[];
  /** Set if it is the product of those inputs. A polynomial's own column is not its power, but a Chebyshev polynomial. */
  readonly isMonomial: boolean;
}

export function factorsOf({ basis, inputs, start, count }: Omit<Section, 'program'>): Factor[] {
  const read: (readonly number[])[] = [[]];
  if (basis.kind === 'polynomial')
    for (const { parent, input } of termsOf(basis, inputs.length).slice(1)) read.push([...read[parent], inputs[input]]);
  else for (let j = 0; j < count; j++) read.push(basis.kind === 'identity' ? [inputs[j]] : inputs);
  const isMonomial = basis.kind === 'polynomial' || basis.kind === 'identity';
  return read.slice(1).map((own, j) => ({ column: start + j, inputs: own, isMonomial }));
}

/** The factors of each function that follows the parts' own. The first factor varies fastest, as in R. */
export function interactionsOf(basis: JoinBasis): Factor[][] {
  const { parts, products } = basis;
  if (!products) return [];
  const functions = sectionsOf(basis).map((section, k) => factorsOf(section).slice(Number(!!parts[k].complete)));
  const choices = products.map((factors) =>
    factors.map((factor) => functions.filter((_, k) => parts[k].factor === factor).flat()),
  );
  checkCount(choices.reduce((sum, lists) => sum + lists.reduce((count, { length }) => count * length, 1), 0));
  return choices.flatMap((lists) =>
    lists.reduce<Factor[][]>((heads, list) => list.flatMap((factor) => heads.map((head) => [...head, factor])), [[]]),
  );
}

function plainFields({ count, kernel, parameters, table, bind }: Evaluation): Evaluation {
  return bind ? { count, bind } : { count, kernel, parameters, table };
}

/** A section's functions, with its inputs numbered as the join's. */
function inFixedPoint({ inputs, program }: Section, near?: Float64Array): FixedPointProgram {
  const families = program?.fixedPoint(near && Float64Array.from(inputs, (input) => near[input])) as
    | Family[]
    | undefined;
  const renumbered = (axis: Axis) => ({ ...axis, input: inputs[axis.input] });
  return families?.map((family) => ({ ...family, axes: family.axes.map(renumbered) })) ?? inputs;
}

export function joinProgram(basis: JoinBasis, inputs: number): BasisProgram {
  if (!basis.parts.every((part) => part.inputs?.every((input) => input < inputs)))
    throw new GramianError('SHAPE', `This join was not placed on ${inputs} columns.`);
  const sections = sectionsOf(basis);
  const owners = sections.flatMap((section) => Array<Section>(section.count).fill(section));
  const interactions = interactionsOf(basis);
  const count = checkCount(owners.length + interactions.length);
  const products = interactions.map((factors) =>
    factors.flatMap(({ column, inputs, isMonomial }) => (isMonomial ? inputs.map((input) => -1 - input) : column)),
  );
  const evaluation = {
    count,
    sections: sections.map(({ inputs, program }) => ({ inputs, evaluation: program && plainFields(program) })),
    ...(products.length > 0 && { products }),
  };
  const bind: Evaluation['bind'] = (...setting) => bindProgram(evaluation, ...setting);
  const onHost = sections.some(({ program }) => program?.bind);
  const errorOf = (j: number, rms: number, wide: boolean): number => {
    if (j < owners.length) return owners[j].program?.error(j - owners[j].start, rms, wide) ?? 0;
    // Each factor's error is taken relative to a small value of it, since the product's size does not tell the factors'.
    const ofFactor = (factor: number) =>
      (wide ? 4 * EPSILON_64 ** 2 : EPSILON_64) + (factor < 0 ? 0 : errorOf(factor, SMALL_FACTOR, wide) / SMALL_FACTOR);
    return rms * products[j - owners.length].reduce((sum, factor) => sum + ofFactor(factor), 0);
  };
  const hasUnits = (j: number): boolean =>
    j < owners.length
      ? !owners[j].program || !!owners[j].program.hasUnits?.(j - owners[j].start)
      : products[j - owners.length].every((factor) => factor < 0 || hasUnits(factor));
  return {
    ...(onHost ? { count, bind } : evaluation),
    error: errorOf,
    fixedPoint: (near) =>
      onHost ? undefined : [...sections.flatMap((section) => inFixedPoint(section, near)), ...products],
    hasUnits,
  };
}
