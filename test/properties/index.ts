import { expect } from 'chai';
import fc from 'fast-check';
import { type Case, topic } from '../contract/case.ts';
import { hardIteratedCases, iteratedProperties } from '../iterated/properties.ts';
import { expectContract } from '../support/contract.ts';
import hardDraws from './hard-draws.json';
import { invarianceCase } from './invariance.ts';
import { columnFits, curveFits, dependentFits, looseFits, tallFits, wideFits } from './linear.ts';
import { longGradedPcaFits, loosePcaFits, pcaFits, pcrFits, roundedPcaFits } from './pca.ts';
import { roundedFits, tightFits } from './rounding.ts';
import { type Family, trial } from './trial.ts';

export const families: Family[] = [
  columnFits,
  looseFits,
  wideFits,
  dependentFits,
  tallFits,
  curveFits,
  tightFits,
  roundedFits,
  pcaFits,
  loosePcaFits,
  longGradedPcaFits,
  roundedPcaFits,
  pcrFits,
];

function propertyCase(family: Family): Case {
  return {
    name: `${family.name} are within tolerance and their own estimate, or fail with a cause`,
    async run(context) {
      const precisions: string[] = [];
      const property = fc.asyncProperty(family.draws, async (draw) => {
        const outcome = await trial(family, draw, context);
        if (typeof outcome === 'string') return;
        expectContract(outcome.measurements, draw.tolerance);
        precisions.push(outcome.diagnostics.precision);
      });
      // A smaller draw is a different random problem, so shrinking would not simplify a failure.
      const numRuns = family.quickRuns;
      await fc.assert(property, { seed: 1, numRuns, unbiased: true, endOnFailure: true, includeErrorInReport: true });

      // Failing every call would satisfy the property, and so would never using the least accurate kernel.
      expect(precisions.length, 'calls that succeeded').to.be.at.least(0.9 * family.quickRuns);
      if (family === looseFits || family === longGradedPcaFits) expect(precisions).to.include('f32');
    },
  };
}

/** Draws of a kind too rare for the quick suite to meet by chance. Long sweeps find them. */
function hardDrawCases(family: Family): Case[] {
  const byFamily: Record<string, Record<string, { tolerance: number }>> = hardDraws;
  return Object.entries(byFamily[family.name] ?? {}).map(([label, draw]) => ({
    name: `${family.name} meet the contract with ${label}`,
    run: async (context) => expectContract((await family.measure(draw, context)).measurements, draw.tolerance),
  }));
}

export const propertyCases = topic('properties', [
  ...families.map(propertyCase),
  ...families.flatMap(hardDrawCases),
  invarianceCase,
  ...iteratedProperties(),
  ...hardIteratedCases,
]);
