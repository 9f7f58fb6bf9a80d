import type { Basis } from '../basis/basis.js';
import { identity } from '../basis/identity.js';
import type { Range } from '../basis/polynomial.js';
import { GramianError } from '../errors.js';
import { type Dataset, mayDropRows, noRowsError } from '../input/dataset.js';
import { Stager } from '../input/stager.js';
import { withWorkspace } from '../simd/workspace.js';
import { type Design, plainDesign } from './design.js';

function rangeOf(data: Dataset): Range {
  return withWorkspace((space) => {
    const stager = new Stager(space, mayDropRows(data) ? data : { ...data, y: undefined, weights: undefined }, 1);
    const range = space.copyIn(Float64Array.of(Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY));
    const rows = stager.read(data.rows, (first, count) => space.kernels.widenRange(stager.x + first * 8, count, range));
    if (rows === 0) throw noRowsError(data);
    const [least, greatest] = space.readRows(range, 2, 1, 2);
    const size = Math.max(-least, greatest);
    if (size === 0 || (size > 1e-130 && size < 1e130)) return [least, greatest];
    const message = `x reaches ${size.toExponential(0)}. Rescale it to between 1e-130 and 1e130.`;
    throw new GramianError('OUT_OF_RANGE', message, { column: 0 });
  });
}

/** The design of a dataset, with whatever its basis takes from the data fixed. */
export function designOf(data: Dataset, basis: Basis = identity()): Design {
  if (data.rows === data.zeroWeights) throw noRowsError(data);
  const needsRange = basis.kind === 'polynomial' && data.x.cols === 1;
  return plainDesign(data, needsRange ? { ...basis, range: rangeOf(data) } : basis);
}
