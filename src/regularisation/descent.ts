import { binary } from 'virtual:simd-kernels/descent';
import type { SecondMoments } from '../moments/second-moments.js';
import { roundUp } from '../numbers.js';
import { compileOnce, type Kernel } from '../simd/kernels.js';
import { type Workspace, withWorkspaceSteps } from '../simd/workspace.js';
import { inTurn, STEP_WORK } from '../stepped.js';
import { inStretches, type Steps } from '../steps.js';

/** Correlated columns could take thousands, and the Newton steps that follow do not mind them. */
const MOST_SWEEPS = 300;
/** A wrong sign costs a factorisation, which is worth more sweeps the more columns there are. */
const COLUMNS_PER_CALM_SWEEP = 32;

const descentModule = /* @__PURE__ */ compileOnce(binary);

/** The weights of ‖w‖₁ and of ½‖w‖² beside half the mean squared residual. */
export interface Penalty {
  readonly l1: number;
  readonly l2: number;
}

/** Works on a dense copy of the columns' products. */
function* descendOn(
  space: Workspace,
  { matrix: { hi: entries }, size }: SecondMoments,
  columns: readonly number[],
  terms: Float64Array,
  gradient: Float64Array,
  { l1, l2 }: Penalty,
): Steps<void> {
  const kernels = space.extension<{ descend: Kernel }>(descentModule);
  const count = columns.length;
  const stride = roundUp(count, 2);
  const [products, ownTerms, ownGradient] = [space.allocate(count * stride), space.zeros(stride), space.zeros(stride)];
  const memory = space.f64;
  yield* inTurn(count, count, (i) => {
    const from = columns[i] * size;
    const to = (products >>> 3) + i * stride;
    memory[to + stride - 1] = 0;
    for (let at = 0; at < count; at++) memory[to + at] = entries[from + columns[at]];
    memory[(ownTerms >>> 3) + i] = terms[columns[i]];
    memory[(ownGradient >>> 3) + i] = gradient[columns[i]];
  });
  let settled = 0;
  const visit = (start: number, end: number) => {
    if (kernels.descend(products, stride * 8, count, ownTerms, ownGradient, l1, l2, start, end)) settled = 0;
  };
  const calm = Math.ceil(count / COLUMNS_PER_CALM_SWEEP);
  for (let sweep = 0; settled < calm && sweep < Math.min(30 + count, MOST_SWEEPS); sweep++) {
    settled++;
    yield* inStretches(count, visit, Math.ceil((4 * STEP_WORK) / count));
  }
  for (let i = 0; i < count; i++) {
    terms[columns[i]] = memory[(ownTerms >>> 3) + i];
    gradient[columns[i]] = memory[(ownGradient >>> 3) + i];
  }
}

/**
 * Cyclic coordinate descent on `terms`, which is [w, −1], until the coefficients' signs settle.
 * It visits the columns that are active or would gain at the start, and keeps only their `gradient` up to date.
 */
export function descend(
  second: SecondMoments,
  terms: Float64Array,
  gradient: Float64Array,
  penalty: Penalty,
): Steps<void> {
  const columns: number[] = [];
  for (let j = 0; j < second.size - 1; j++) if (terms[j] !== 0 || Math.abs(gradient[j]) > penalty.l1) columns.push(j);
  return withWorkspaceSteps((space) => descendOn(space, second, columns, terms, gradient, penalty));
}
