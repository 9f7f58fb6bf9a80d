import { type Case, topic } from '../contract/case.ts';
import { needingReferenceData } from '../data/sources.ts';
import { groupsOnTables } from './fits-on-data.ts';
import { pcaOnData } from './pca-on-data.ts';

export function groupsOnData(): Case[] {
  return needingReferenceData(() => [...topic('PCA results', pcaOnData), ...topic('groups', groupsOnTables)]);
}
