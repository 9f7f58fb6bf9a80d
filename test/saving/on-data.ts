import type { Case } from '../contract/case.ts';

export function savingOnData(): Case[] {
  return [];
}
