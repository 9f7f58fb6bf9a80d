import type { Case } from '../contract/case.ts';

export const regularisationContract: Case[] = [];
