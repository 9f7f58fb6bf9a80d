// Which of a file's columns to read, and under what names.
import { GramianError, showValue } from '../base/errors.js';
import { checkLimit } from './limits.js';
import { badFile, type ColumnValues, copyName, folded, type Partition, type ReaderOptions } from './piece.js';

/** What pandas calls a row index that has no name. */
const PANDAS_INDEX = /^__index_level_\d+__$/;
const MOST_LISTED = 20;

export interface ChosenColumn {
  readonly position: number;
  /** As the caller spells it. */
  readonly name: string;
  readonly asText: boolean;
  readonly isCopy?: boolean;
}

export interface Choice {
  /** Those that the reader has to decode. There is always one, so that the rows are counted. */
  readonly chosen: readonly ChosenColumn[];
  /** Of a piece's columns. */
  readonly names: readonly string[];
  /** A piece's columns, from the values of `chosen`. */
  complete(values: readonly ColumnValues[]): readonly ColumnValues[];
}

export const listed = (names: readonly string[]) =>
  `${names.slice(0, MOST_LISTED).map(showValue).join(', ')}${names.length > MOST_LISTED ? ', …' : ''}`;

/** The second Year is Year#2. */
function distinct(names: readonly string[]): string[] {
  const [taken, counts] = [new Set(names), new Map<string, number>()];
  return names.map((name) => {
    let count = (counts.get(name) ?? 0) + 1;
    while (count > 1 && taken.has(`${name}#${count}`)) count++;
    counts.set(name, count);
    return count > 1 ? `${name}#${count}` : name;
  });
}

/** Finds names exactly, or else in any case. */
function finder(file: string, names: readonly string[]): (name: string) => number | undefined {
  const exact = new Map(names.map((name, position) => [name, position]));
  let folds: string[] | undefined;
  return (name) => {
    if (exact.has(name)) return exact.get(name);
    folds ??= names.map(folded);
    const position = folds.indexOf(folded(name));
    if (position === folds.lastIndexOf(folded(name))) return position < 0 ? undefined : position;
    const alike = names.filter((other) => folded(other) === folded(name));
    throw new GramianError('COLUMN', `${file} has no column ${showValue(name)}. Choose one of ${listed(alike)}.`);
  };
}

function constant({ text, value }: Partition[number], asText: boolean, rows: number): ColumnValues {
  return asText || value === undefined ? Array(rows).fill(text || null) : new Float64Array(rows).fill(value);
}

/** By default, the columns are all that hold data. */
export function chooseColumns(
  file: string,
  own: readonly string[],
  { columns, categories = [], exclude = [], spellings = [], copies = [], partition = [] }: ReaderOptions,
  holdsData = (position: number) => !PANDAS_INDEX.test(own[position]),
): Choice {
  checkLimit(file, own.length, 'columns');
  if (own.length === 0) throw badFile(file, 'has no columns.');
  const keys = partition.filter(({ name }) => !own.some((other) => folded(other) === folded(name)));
  const names = [...distinct(own), ...keys.map(({ name }) => name)];
  const find = finder(file, names);
  const asked = { columns: columns ?? [], categories, exclude, copies };
  const absent = [...new Set(Object.values(asked).flat())].filter((name) => find(name) === undefined);
  if (absent.length > 0) {
    const [option] = Object.entries(asked).find(([, list]) => list.includes(absent[0])) ?? [];
    const fault = `no ${absent.length > 1 ? 'columns' : 'column'} ${listed(absent)}`;
    throw new GramianError('COLUMN', `${file} has ${fault}. It has ${listed(names)}.`, { option });
  }

  const [texts, excluded] = [new Set(categories.map(find)), new Set(exclude.map(find))];
  const spelled = new Map(spellings.map((name) => [find(name), name]));
  const isDefault = (j: number) => spelled.has(j) || (j < own.length ? holdsData(j) : keys[j - own.length].byDefault);
  const taken = new Map<number, string>();
  for (const name of columns
    ? new Set(columns)
    : names.flatMap((name, j) => (isDefault(j) ? (spelled.get(j) ?? name) : []))) {
    const position = find(name) as number;
    if (taken.has(position))
      throw new GramianError('COLUMN', `${listed([taken.get(position) ?? '', name])} are one column of ${file}.`);
    if (!excluded.has(position)) taken.set(position, name);
  }
  if (taken.size === 0) throw badFile(file, 'has no columns to read.');
  const all: ChosenColumn[] = [
    ...[...taken].map(([position, name]) => ({ position, name, asText: texts.has(position) })),
    ...copies.map((name) => ({ position: find(name) as number, name: copyName(name), asText: true, isCopy: true })),
  ];
  const stored = all.filter(({ position }) => position < own.length);
  return {
    chosen: stored.length > 0 ? stored : [{ position: 0, name: names[0], asText: true }],
    names: all.map(({ name }) => name),
    complete(values) {
      let next = 0;
      return all.map(({ position, asText }) =>
        position < own.length ? values[next++] : constant(keys[position - own.length], asText, values[0].length),
      );
    },
  };
}

/** Refuses all of the columns that hold neither numbers nor text, at once. `holds` says what such a column has. */
export function refuseUnreadable(
  file: string,
  { chosen }: Choice,
  { exclude = [], columns }: ReaderOptions,
  holds: (position: number) => string | undefined,
): void {
  const faulty = chosen.filter(({ position }) => holds(position));
  if (faulty.length === 0) return;
  const names = faulty.map(({ name }) => name);
  const kinds = [...new Set(faulty.map(({ position }) => holds(position)))].join(' or ');
  const [subject, verb, them] = names.length > 1 ? ['Columns', 'hold', 'them'] : ['Column', 'holds', 'it'];
  const remedy = columns ? '' : ` with { exclude: ${JSON.stringify([...exclude, ...names])} }`;
  const found = `${subject} ${listed(names)} of ${file} ${verb} ${kinds}, not numbers, text or vectors`;
  throw new GramianError('NOT_NUMERIC', `${found}. Leave ${them} out${remedy}.`, { option: 'exclude' });
}
