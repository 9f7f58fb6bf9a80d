import type { Case } from '../contract/case.ts';

export function groupsOnData(): Case[] {
  return [];
}
