import { type Case, topic } from '../contract/case.ts';
import { residentCases } from './resident.ts';
import { streamCases } from './streams.ts';
import { tableInputCases } from './tables.ts';

export const inputsContract: Case[] = [
  ...topic('named tables', tableInputCases),
  ...topic('streams', streamCases),
  ...topic('resident rows', residentCases),
];
