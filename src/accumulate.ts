import { designOf } from './backend/survey.js';
import { type Basis, basisRule } from './basis/basis.js';
import { identity } from './basis/identity.js';
import { detached } from './floats.js';
import { toDataset } from './input/dataset.js';
import type { MatrixInput } from './input/matrix.js';
import { checkOptions } from './input/options.js';
import { toTable } from './input/table.js';
import { type FitOptions, fitRules } from './job/options.js';
import { climb } from './moments/ladder.js';
import type { Moments } from './moments/moments.js';
import { leastSquaresProblem } from './regression/fit-linear.js';

export interface AccumulateOptions extends FitOptions {
  basis?: Basis;
}

const rules = { basis: basisRule, ...fitRules };
/** How much worse conditioned a later solve may be than the fit of these rows alone. */
const MARGIN = 20;

function isData(value: unknown): boolean {
  return (
    Array.isArray(value) ||
    ArrayBuffer.isView(value) ||
    (typeof value === 'object' && value !== null && 'data' in value)
  );
}

/**
 * The Moments of [φ(x) | y], or of φ(x) alone, for `mergeMoments`, `solveLinear` and `solvePca`.
 * They are made as precise as a least-squares fit of these rows needs in order to meet the tolerance.
 */
export function accumulate(x: MatrixInput, y: MatrixInput, options?: AccumulateOptions): Promise<Moments>;
export function accumulate(x: MatrixInput, options?: AccumulateOptions): Promise<Moments>;
export async function accumulate(x: MatrixInput, second?: MatrixInput | AccumulateOptions, third?: AccumulateOptions) {
  const hasTarget = isData(second);
  const options = (hasTarget ? third : ((second as AccumulateOptions) ?? third)) ?? {};
  checkOptions('accumulate', options, rules);
  const data = toDataset(toTable('x', x), hasTarget ? toTable('y', second) : undefined, options);
  const problem = leastSquaresProblem(options);
  const { moments } = await climb(designOf(data, options.basis ?? identity()), options, {
    ...problem,
    // The Moments outlive this solve: they need a margin, and all that a small job can afford. Refining does nothing for them.
    solve(candidate, small) {
      const { error, errorUnder } = problem.solve(candidate, false);
      return {
        moments: candidate,
        error: MARGIN * error,
        errorUnder: (noise) => MARGIN * errorUnder(noise),
        wantsMore: small,
      };
    },
  });
  return detached(moments);
}
