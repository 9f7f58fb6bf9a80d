import { expect } from 'chai';
import fc from 'fast-check';
import type { Case, Context } from '../contract/case.ts';
import { expectContract, ROUNDING } from '../support/contract.ts';
import { type Family, type Success, trial } from './trial.ts';

const PRECISIONS_BY_COST = ['i8', 'f32', 'i32', 'i64', 'f64', 'preconditioned', 'extended'];

const rank = ({ diagnostics }: Success) => PRECISIONS_BY_COST.indexOf(diagnostics.precision);

/** True if the route that the loosest tolerance takes is cheaper, and would have met this draw's tolerance too. */
async function escalatedWithoutNeed(family: Family, draw: { tolerance: number }, taken: Success, context: Context) {
  const loosest = await trial(family, { ...draw, tolerance: 0.1 }, context);
  if (typeof loosest === 'string') return false;
  expectContract(loosest.measurements, 0.1);
  const cheaper = rank(loosest) < rank(taken) || loosest.diagnostics.passes < taken.diagnostics.passes;
  return cheaper && loosest.measurements.every(({ error }) => error <= draw.tolerance);
}

/** Runs many draws without stopping at a failure, and prints what became of them. */
export function sweepCase(family: Family, multiple: number, seed: number): Case {
  const numRuns = Math.ceil(multiple * family.quickRuns);
  return {
    name: `${numRuns} ${family.name}`,
    async run(context) {
      const counts: Record<string, number> = {};
      const count = (label: string) => {
        counts[label] = (counts[label] ?? 0) + 1;
      };
      const violations: string[] = [];
      let worstRatio = 0;

      for (const draw of fc.sample(family.draws, { seed, numRuns, unbiased: true })) {
        try {
          const outcome = await trial(family, draw, context);
          if (typeof outcome === 'string') {
            count(`failed with ${outcome}`);
            continue;
          }
          count(`finished in ${outcome.diagnostics.precision}`);
          if (outcome.diagnostics.fallback) count('fell back to the CPU');
          const ratios = outcome.measurements.map(({ error, estimate }) => error / (estimate + ROUNDING));
          worstRatio = Math.max(worstRatio, ...ratios);
          expectContract(outcome.measurements, draw.tolerance);
          if (await escalatedWithoutNeed(family, draw, outcome, context)) count('escalated without need');
        } catch (error) {
          violations.push(`${error}\n  ${JSON.stringify(draw)}`);
        }
      }

      console.log({ ...counts, 'broke the contract': violations.length, 'worst true error / estimate': worstRatio });
      expect(violations.length, violations.join('\n')).to.equal(0);
    },
  };
}

/** Runs one draw that a sweep or a property test printed, and shows what was measured. */
export function replayCase(family: Family, draw: { tolerance: number }): Case {
  return {
    name: family.name,
    async run(context) {
      const outcome = await family.measure(draw, context);
      console.log(outcome);
      expectContract(outcome.measurements, draw.tolerance);
    },
  };
}
