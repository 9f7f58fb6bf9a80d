import { basesOnData } from '../bases/on-data.ts';
import { type Case, topic } from '../contract/case.ts';
import { groupsOnData } from '../groups/on-data.ts';
import { inferenceOnData } from '../inference/on-data.ts';
import { inputsOnData } from '../inputs/on-data.ts';
import { messyTables } from '../iterated/messy-tables.ts';
import { iteratedOnData } from '../iterated/on-data.ts';
import { regularisationOnData } from '../regularisation/on-data.ts';
import { savingOnData } from '../saving/on-data.ts';
import { smoothOnData } from '../smooth/on-data.ts';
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
      ...basesOnData(),
      ...inferenceOnData(),
      ...regularisationOnData(),
      ...smoothOnData(),
      ...iteratedOnData(),
      ...groupsOnData(),
      ...savingOnData(),
    ]),
    ...inputsOnData(),
    ...messyTables,
    ...topic('flights', flightCases),
    ...topic('Fashion-MNIST', fashionMnistCases()),
  ];
}
