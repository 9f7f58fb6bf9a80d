import { type Case, topic } from '../contract/case.ts';
import { groupCases, streamedGroupCases } from './fits.ts';
import { groupInferenceCases } from './inference.ts';
import { levelCases } from './levels.ts';
import { pcaCases, pcrCases } from './pca.ts';
import { smallGroupCases } from './small.ts';

export const groupsContract: Case[] = [
  ...topic('PCA results', pcaCases),
  ...topic('PCR', pcrCases),
  ...topic('groups', [...groupCases, ...levelCases, ...smallGroupCases, ...groupInferenceCases]),
  ...topic('groups on a stream', streamedGroupCases),
];
