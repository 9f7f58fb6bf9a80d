import type { Noise } from '../backend/backend.js';
import { detached } from '../base/floats.js';
import { type Basis, basisRule } from '../basis/basis.js';
import { type FitOptions, fitRules } from '../job/options.js';
import type { Moments } from '../moments/moments.js';
import { type OpenRows, withRows } from '../precision/open.js';
import type { FitArguments, MultiFitArguments, Signature } from '../rows/call.js';
import type { Batches, MatrixInput, TableInput } from '../rows/matrix.js';
import { leastSquaresProblem } from './fit-linear.js';

export interface AccumulateOptions extends FitOptions {
  basis?: Basis;
}

const signature: Signature<AccumulateOptions> = {
  caller: 'accumulate',
  rules: { basis: basisRule, ...fitRules },
  target: 'optional',
};
/** How much worse conditioned a later solve may be than the fit of these rows alone. */
const MARGIN = 20;
/** Up to this many rows times columns squared, the finest method costs little more than the call does. */
const FINEST_WORK = 2.5e5;

/**
 * The Moments of [φ(x) | y], or of φ(x) alone, for `mergeMoments`, `solveLinear` and `solvePca`.
 * They are made as precise as a least-squares fit of these rows needs in order to meet the tolerance.
 */
export function accumulate(
  ...args:
    | FitArguments<AccumulateOptions>
    | MultiFitArguments<AccumulateOptions>
    | [x: MatrixInput | TableInput | Batches, options?: AccumulateOptions]
): Promise<Moments> {
  return withRows(signature, args, accumulateRows);
}

async function accumulateRows({ options, solve }: OpenRows<AccumulateOptions>): Promise<Moments> {
  const problem = leastSquaresProblem(options);
  const { moments } = await solve({
    ...problem,
    // The Moments outlive this solve: they need a margin, and any digits that come cheap. Refining does nothing for them.
    *solve(candidate: Moments, small: boolean) {
      const { error, errorUnder, wantsMore } = yield* problem.solve(candidate, small);
      const finest = small && candidate.count * (candidate.mean.hi.length + 1) ** 2 <= FINEST_WORK;
      return {
        moments: candidate,
        error: MARGIN * error,
        *errorUnder(noise: Noise) {
          // No forecast is enough for such a job, so it goes straight to the finest method.
          return finest ? Number.POSITIVE_INFINITY : MARGIN * (yield* errorUnder(noise));
        },
        // Parts that lie far apart are much worse conditioned together than alone.
        wantsMore: finest || wantsMore || (small && candidate.precision === 'f64'),
      };
    },
  });
  return detached(moments);
}
