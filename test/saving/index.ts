import type { Case } from '../contract/case.ts';

export const savingContract: Case[] = [];
