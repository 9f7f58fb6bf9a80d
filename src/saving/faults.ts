// Checks that the parts of a result agree. Each gives the words for a fault, or false.

import type { WideArray } from '../base/wide.js';
import type { Basis } from '../basis/basis.js';
import { isPlacedBasis } from '../basis/restore.js';
import type { Matrix } from '../rows/matrix.js';
import { type Schema, widthOf } from '../rows/schema.js';

export type Faults = (string | false)[];

/** An optional part that is absent has no size to be wrong. */
export function sizeFault(what: string, actual: number | undefined, expected: number): string | false {
  return (
    actual !== undefined && actual !== expected && `${what} has size ${actual}, where the rest implies ${expected}`
  );
}

export function lengthFaults<Key extends string>(
  prefix: string,
  fields: Partial<Record<NoInfer<Key>, ArrayLike<unknown>>>,
  keys: readonly Key[],
  length: number,
): Faults {
  return keys.map((key) => sizeFault(prefix + key, fields[key]?.length, length));
}

export function wideFaults(what: string, values: WideArray | undefined, length: number): Faults {
  return values ? lengthFaults(`${what}.`, values, ['hi', 'lo'], length) : [];
}

export function matrixFaults(what: string, values: Matrix | undefined, rows: number, cols: number): Faults {
  return [
    sizeFault(`${what}.rows`, values?.rows, rows),
    sizeFault(`${what}.cols`, values?.cols, cols),
    sizeFault(`${what}.data`, values?.data.length, rows * cols),
  ];
}

export function indexFault(what: string, indices: readonly number[], limit: number): string | false {
  const sound = new Set(indices.filter((index) => index < limit)).size === indices.length;
  return !sound && `${what} is not a list of different indices below ${limit}`;
}

export function inputFaults(source: { basis: Basis; inputs: number; schema?: Schema }, features: number): Faults {
  const { basis, inputs, schema } = source;
  const width = schema?.reduce((sum, column) => sum + widthOf(column), 0);
  return [
    sizeFault('schema', width, inputs),
    !isPlacedBasis(basis, inputs, features) && `its basis does not make ${features} functions of ${inputs} columns`,
  ];
}
