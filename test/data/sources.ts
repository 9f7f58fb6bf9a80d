import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inferSchema, initParser } from 'udsv';
import type { Case } from '../contract/case.ts';

/** Relative to the project's root, where npm runs its scripts. */
const REFERENCE_FOLDER = '../shared/data';

/** Cases on data that a clone does not include. They are left out aloud where it is absent, except that CI fails. */
export function needing(present: boolean, absence: string, cases: () => Case[]): Case[] {
  if (present) return cases();
  if (process.env.CI === 'true') throw new Error(`${absence} CI requires it.`);
  console.warn(`${absence} The tests on it did not run.`);
  return [];
}

export function needingReferenceData(cases: () => Case[]): Case[] {
  return needing(existsSync(REFERENCE_FOLDER), `The reference data in ${REFERENCE_FOLDER} is absent.`, cases);
}

export function readReference(path: string): string {
  return readFileSync(join(REFERENCE_FOLDER, path), 'utf8');
}

/** The named columns of a table as numbers. Text such as NA becomes NaN. */
export function readColumns(table: string, names: string[], preamble = /^#.*\n/gm): number[][] {
  const text = readReference(`tables/${table}.csv`).replace(preamble, '');
  const records = initParser(inferSchema(text)).stringObjs<Record<string, string>>(text);
  return records.map((record) => names.map((name) => Number(record[name])));
}
