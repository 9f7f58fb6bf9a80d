// Folders of files, and the columns that Hive, Spark and pyarrow keep in folders' names: region=east/0.parquet.
import { GramianError } from '../base/errors.js';
import { filesIn } from './bytes/disk.js';
import { isAddress, isPath, nameOf, type Source } from './bytes/source.js';
import { holdsValues, ValueReader } from './csv/cells.js';
import type { Partition } from './piece.js';

const MISSING = '__HIVE_DEFAULT_PARTITION__';

export interface TableFile {
  readonly source: Source;
  readonly partition: Partition;
}

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The folders of a path that are named key=value. */
function keysIn(path: string): Map<string, string> {
  const folders = (/^\w+:\/\//.test(path) ? unescaped(path) : path).split(/[/\\]/).slice(0, -1);
  const pairs = folders.map((folder) => /^([^=]+)=(.*)$/s.exec(folder)).filter((pair) => pair !== null);
  return new Map(pairs.map(([, key, value]) => [unescaped(key), value === MISSING ? '' : unescaped(value)]));
}

/** A key's value in each file as a number, if they are all numbers or dates. */
function numbersOf(cells: readonly string[]): number[] | undefined {
  if (!holdsValues(cells, {})) return undefined;
  const reader = new ValueReader(cells, () => ({ mark: '.', sure: false }), {});
  try {
    return cells.map((cell) => reader.read(cell));
  } catch {
    return undefined;
  }
}

/** The files of a table. A file on its own is no part of a larger one, so its keys are columns only if asked for. */
export async function filesOf(given: Source | readonly Source[]): Promise<TableFile[]> {
  const isList = Array.isArray(given);
  const found: { source: Source; keys: Map<string, string>; byDefault: boolean }[] = [];
  for (const source of isList ? (given as Source[]) : [given as Source]) {
    const paths = isAddress(source) && isPath(source) ? await filesIn(source) : undefined;
    if (paths?.length === 0) throw new GramianError('NO_ROWS', `The folder ${nameOf(source)} has no files.`);
    const above = keysIn(paths ? `${nameOf(source)}/` : nameOf(source));
    for (const file of paths ?? [source]) {
      const keys = keysIn(nameOf(file));
      if (paths && !isList) for (const key of above.keys()) keys.delete(key);
      found.push({ source: file, keys, byDefault: isList || !!paths });
    }
  }
  const names = [...new Set(found.flatMap(({ keys }) => [...keys.keys()]))];
  const texts = names.map((name) => found.map(({ keys }) => keys.get(name) ?? ''));
  const numbers = texts.map(numbersOf);
  return found.map(({ source, byDefault }, file) => ({
    source,
    partition: names.map((name, j) => ({ name, text: texts[j][file], value: numbers[j]?.[file], byDefault })),
  }));
}
