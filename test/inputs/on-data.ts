import { type Case, topic } from '../contract/case.ts';
import { arrowCases } from './arrow.ts';

export function inputsOnData(): Case[] {
  return topic('Arrow', arrowCases);
}
