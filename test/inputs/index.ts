import { type Case, topic } from '../contract/case.ts';
import { faultCases } from './faults.ts';
import { refitCases } from './refits.ts';
import { residentCases } from './resident.ts';
import { streamCases } from './streams.ts';
import { tableInputCases } from './tables.ts';
import { unevenStreamCases } from './uneven-streams.ts';

export const inputsContract: Case[] = [
  ...topic('named tables', tableInputCases),
  ...topic('streams', streamCases),
  ...topic('streams', unevenStreamCases),
  ...topic('faults', faultCases),
  ...topic('resident rows', residentCases),
  ...topic('resident rows', refitCases),
];
