import { fitLinear, fitPca, gaussian } from 'gramian';
import { loadFlights } from '../../scripts/flights.ts';
import type { Case } from '../contract/case.ts';
import { expectDigits, expectNoFallback } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { flights as expected } from './expected.json';

export const flightCases: Case[] = [
  {
    name: 'delay against time of day in a Gaussian basis matches LAPACK to six digits',
    async run(context) {
      const flights = loadFlights();
      const basis = gaussian({ centers: expected.centers, width: expected.width });
      const time = flights.map((flight) => flight.time);
      const delay = flights.map((flight) => flight.delay);
      const model = await fitLinear(time, delay, { ...context.options, basis });
      expectNoFallback(context, model.diagnostics);
      expectDigits(termsOf(model), expected.terms, 6, 'terms');
      expectDigits([model.residualSumOfSquares, model.r2], [expected.residualSumOfSquares, expected.r2], 6);
    },
  },
  {
    name: 'the scaled PCA matches LAPACK to six digits',
    async run(context) {
      const x = loadFlights().map(({ delay, distance, time }) => [delay, distance, time]);
      const pca = await fitPca(x, { ...context.options, scale: true });
      expectNoFallback(context, pca.diagnostics);
      expectDigits(pca.explainedVariance, expected.scaledVariances, 6);
    },
  },
];
