import { type Case, topic } from '../contract/case.ts';
import { asGivenCases } from './as-given.ts';
import { faultCases } from './faults.ts';
import { levelCases } from './levels.ts';
import { newRowCases } from './new-rows.ts';
import { refitCases } from './refits.ts';
import { residentCases } from './resident.ts';
import { streamCases } from './streams.ts';
import { tableInputCases } from './tables.ts';
import { unevenStreamCases } from './uneven-streams.ts';
import { vectorCases } from './vectors.ts';

export const inputsContract: Case[] = [
  ...topic('named tables', tableInputCases),
  ...topic('levels', levelCases),
  ...topic('vectors', vectorCases),
  ...topic('new rows', newRowCases),
  ...topic('inputs as given', asGivenCases),
  ...topic('streams', streamCases),
  ...topic('streams', unevenStreamCases),
  ...topic('faults', faultCases),
  ...topic('resident rows', residentCases),
  ...topic('resident rows', refitCases),
];
