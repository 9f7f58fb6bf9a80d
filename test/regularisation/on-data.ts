import type { Case } from '../contract/case.ts';

export function regularisationOnData(): Case[] {
  return [];
}
