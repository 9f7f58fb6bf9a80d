import { inferSchema, initParser } from 'udsv';
import { readReference } from '../data/sources.ts';

export type Row = Record<string, string | number | null>;

/** A reference table as an array of objects. */
export function readRows(table: string): Row[] {
  const text = readReference(`tables/${table}.csv`);
  const cell = (value: string) => (value === 'NA' ? null : Number.isNaN(Number(value)) ? value : Number(value));
  return initParser(inferSchema(text))
    .stringObjs<Record<string, string>>(text)
    .map((row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, cell(value)])));
}
