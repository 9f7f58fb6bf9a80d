import type { Workspace } from '../simd/workspace.js';
import { expTable } from './exp-table.js';
import type { BasisProgram } from './program.js';

/** Writes the basis functions of `rows` row-major rows at `x` to `to`, with their low parts `lo` bytes on, or none. */
export type Evaluate = (x: number, rows: number, to: number, lo: number) => void;

/** Readies a program to run in a workspace, on up to `_capacity` rows at a time. */
export function bindProgram(
  program: BasisProgram,
  space: Workspace,
  inputs: number,
  _capacity: number,
  wide: boolean,
): Evaluate {
  const kernel = space.kernels[wide ? (`${program.kernel}Wide` as const) : program.kernel];
  const [parameters, table] = [space.copyIn(program.parameters), space.copyIn(expTable())];
  return (x, rows, to, lo) => kernel(x, rows, inputs, program.count, parameters, table, to, lo);
}
