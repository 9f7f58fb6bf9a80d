import { type Case, topic } from '../contract/case.ts';
import { pcaCases, pcrCases } from './pca.ts';

export const groupsContract: Case[] = [...topic('PCA results', pcaCases), ...topic('PCR', pcrCases)];
