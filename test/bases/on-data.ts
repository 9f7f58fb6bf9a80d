import type { Case } from '../contract/case.ts';

export function basesOnData(): Case[] {
  return [];
}
