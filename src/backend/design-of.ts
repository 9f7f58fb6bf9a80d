import type { Steps } from '../base/steps.js';
import type { Basis } from '../basis/basis.js';
import { identity } from '../basis/identity.js';
import { type Dataset, noRowsError } from '../rows/dataset.js';
import { type Design, plainDesign } from './design.js';
import { placeOnRows } from './placement.js';

/** The design of a dataset, with whatever its basis takes from the data fixed. */
export function* designOf(data: Dataset, basis: Basis = identity()): Steps<Design> {
  if (data.rows === data.zeroWeights) throw noRowsError(data);
  return plainDesign(data, basis.kind === 'identity' ? basis : yield* placeOnRows(basis, data));
}
