import { GramianError } from '../base/errors.js';
import { bindProgram } from './bind.js';
import type { JoinBasis } from './join.js';
import { checkCount } from './kind.js';
import { kindOf, type SimpleBasis } from './kinds.js';
import type { Axis, BasisProgram, Evaluation, Family, FixedPointProgram } from './program.js';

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
  const count = checkCount(owners.length);
  const evaluation = {
    count,
    sections: sections.map(({ inputs, program }) => ({ inputs, evaluation: program && plainFields(program) })),
  };
  const bind: Evaluation['bind'] = (...setting) => bindProgram(evaluation, ...setting);
  const onHost = sections.some(({ program }) => program?.bind);
  return {
    ...(onHost ? { count, bind } : evaluation),
    error: (j, rms, wide) => owners[j].program?.error(j - owners[j].start, rms, wide) ?? 0,
    fixedPoint: (near) => (onHost ? undefined : sections.flatMap((section) => inFixedPoint(section, near))),
    hasUnits: (j) => !owners[j].program || !!owners[j].program.hasUnits?.(j - owners[j].start),
  };
}
