import { type Case, topic } from '../contract/case.ts';
import { streamCases } from './streams.ts';

export const inputsContract: Case[] = [...topic('streams', streamCases)];
