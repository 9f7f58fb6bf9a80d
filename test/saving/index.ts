import type { Case } from '../contract/case.ts';
import { frozenFiles } from './frozen.ts';
import { refusals } from './refusals.ts';
import { roundTrips } from './round-trip.ts';

export const savingContract: Case[] = [...roundTrips, ...refusals, ...frozenFiles];
