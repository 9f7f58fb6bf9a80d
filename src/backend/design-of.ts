import type { Basis } from '../basis/basis.js';
import { identity } from '../basis/identity.js';
import { requireBasisCode } from '../basis/link.js';
import { type Dataset, noRowsError } from '../input/dataset.js';
import { stepped } from '../stepped.js';
import type { Steps } from '../steps.js';
import { type Design, plainDesign } from './design.js';

/** The design of a dataset, with whatever its basis takes from the data fixed. */
export const designOf = /* @__PURE__ */ stepped(function* (data: Dataset, basis: Basis = identity()): Steps<Design> {
  if (data.rows === data.zeroWeights) throw noRowsError(data);
  return plainDesign(data, basis.kind === 'identity' ? basis : yield* requireBasisCode().placeOnRows(basis, data));
});
