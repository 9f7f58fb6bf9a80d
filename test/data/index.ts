import { type Case, topic } from '../contract/case.ts';
import { bishopCases } from './bishop.ts';
import { fashionMnistCases } from './fashion-mnist.ts';
import { flightCases } from './flights.ts';
import { nistCases } from './nist.ts';
import { needingReferenceData } from './sources.ts';
import { tableCases } from './tables.ts';

/** The cases that read files. */
export function dataCases(): Case[] {
  return [
    ...needingReferenceData(() => [
      ...topic('NIST', nistCases()),
      ...topic('Bishop', bishopCases()),
      ...topic('tables', tableCases),
    ]),
    ...topic('flights', flightCases),
    ...topic('Fashion-MNIST', fashionMnistCases()),
  ];
}
