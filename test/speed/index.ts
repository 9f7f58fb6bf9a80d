import { type Case, topic } from '../contract/case.ts';
import { levelCases } from './levels.ts';
import { onGpuCases } from './on-gpu.ts';
import { pauseCases } from './pauses.ts';
import { probeCases } from './probe.ts';
import { readingCases } from './reading.ts';
import { routingCases } from './routing.ts';

export const speedContract: Case[] = [
  ...topic('sums by level', levelCases),
  ...topic("'auto'", routingCases),
  ...topic('the probe', probeCases),
  ...topic('fast reading', readingCases),
  ...topic('kept rows', onGpuCases),
  ...topic('pauses', pauseCases),
];
