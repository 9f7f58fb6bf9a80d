import type { Case } from '../contract/case.ts';

export function inferenceOnData(): Case[] {
  return [];
}
