import { type Case, topic } from '../contract/case.ts';
import { choiceCases } from './choice.ts';
import { fitCases } from './fits.ts';
import { refusalCases } from './refusals.ts';
import { wideCases } from './wide.ts';

export const regularisationContract: Case[] = topic('regularisation', [
  ...fitCases,
  ...choiceCases,
  ...wideCases,
  ...refusalCases,
]);
