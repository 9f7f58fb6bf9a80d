// All the code that only bases need. Importing any of it directly from fitLinear's path puts it in every bundle.
// Functions that solve Moments or apply a model call `includeBases` too, since a clone may come from another bundle.

import { binary } from 'virtual:simd-kernels/basis';
import { binnedGram, suitsBinnedGram } from '../backend/cpu/binned-gram.js';
import { binnedMultiply, suitsBinnedMultiply } from '../backend/cpu/binned-multiply.js';
import { polynomialGram, suitsPolynomialGram } from '../backend/cpu/polynomial-gram.js';
import { placeBasis, placeOnRows, rangesOf } from '../backend/placement.js';
import { openBasisSource } from '../backend/webgpu/basis-source.js';
import { slotsOf } from '../backend/webgpu/basis-stage.js';
import { isBasis, namesOfAny, programOfAny } from '../basis/any-basis.js';
import { linkBasisCode } from '../basis/link.js';
import { powersOf } from '../basis/powers.js';
import { compileOnce, modules } from '../simd/kernels.js';
import { onCommonRanges } from './change-range.js';

const code = {
  isBasis,
  rangesOf,
  placeBasis,
  placeOnRows,
  programOfAny,
  namesOfAny,
  powersOf,
  onCommonRanges,
  suitsPolynomialGram,
  polynomialGram,
  suitsBinnedGram,
  binnedGram,
  suitsBinnedMultiply,
  binnedMultiply,
  slotsOf,
  openBasisSource,
};

export type BasisCode = typeof code;

/**
 * Keeps the bases' code in your bundle. Call it only if you fit with a basis that was made elsewhere, as when a Worker
 * is sent one, and the bundle uses none of their constructors.
 */
export function includeBases(): void {
  linkBasisCode(code);
  modules.basis ??= compileOnce(binary);
}
