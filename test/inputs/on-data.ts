import type { Case } from '../contract/case.ts';

export function inputsOnData(): Case[] {
  return [];
}
