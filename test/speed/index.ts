import { type Case, topic } from '../contract/case.ts';
import { levelCases } from './levels.ts';

export const speedContract: Case[] = [...topic('sums by level', levelCases)];
