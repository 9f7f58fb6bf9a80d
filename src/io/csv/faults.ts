// One message for all the columns that have a cell at fault, with options that settle them all.
import { GramianError, showValue } from '../../base/errors.js';
import type { TableOptions } from '../options.js';
import type { CellFault } from './cells.js';

export interface FaultyCell {
  readonly name: string;
  /** Such as `Line 7`. */
  readonly place: string;
  /** If skipping it could help. */
  readonly line?: number;
  readonly cell: string;
  readonly fault: CellFault;
}

const MOST_COLUMNS_SHOWN = 10;
const MOST_MARKERS = 8;

const different = <Item>(items: readonly Item[]) => [...new Set(items)];

/** An option as the caller would write it. A list keeps what was given, since the advice takes its place. */
export function optionWith(options: TableOptions, option: 'na' | 'skip' | 'categories', added: readonly unknown[]) {
  const items = different([...(options[option] ?? []), ...added]).map((item) => JSON.stringify(item));
  return `{ ${option}: [${items.join(', ')}] }`;
}

function datesAdvice(cells: readonly FaultyCell[], { dates = [] }: TableOptions): string[] {
  const choices = cells.map(({ fault }) => fault.choices).filter((choices) => choices.length > 0);
  const longest = choices.reduce((a, b) => (b.length > a.length ? b : a), []);
  return longest.map(([, when], k) => {
    const values = different([dates, choices.map((own) => (own[k] ?? own[0])[0])].flat());
    return `{ dates: ${values.length === 1 && !values[0].includes("'") ? `'${values[0]}'` : JSON.stringify(values)} } ${when}`;
  });
}

/** `cells` are in the order of the file, and may have several of a column. */
export function cellError(file: string, cells: readonly FaultyCell[], options: TableOptions): GramianError {
  const firstOfEach = [...new Map(cells.toReversed().map((cell) => [cell.name, cell])).values()];
  const columns = cells.filter((cell) => firstOfEach.includes(cell));
  const found = columns.slice(0, MOST_COLUMNS_SHOWN).map(({ name, place, cell, fault }, j) => {
    return `${place}${j === 0 ? ` of ${file}` : ''}, column ${showValue(name)}, is ${showValue(cell)}, ${fault.fault}.`;
  });
  if (columns.length > found.length) found.push(`${columns.length - found.length} more columns are at fault.`);

  const withOption = (option: string, among = cells) => among.filter(({ fault }) => fault.option === option);
  const strays = withOption('na');
  const markers = different(strays.map(({ cell }) => cell));
  const lines = different(strays.map(({ line }) => line));
  const marks = different(
    withOption('decimal').flatMap(({ fault }) => fault.choices.map((choice) => choice.join('\0'))),
  );
  const remedies = [
    ...datesAdvice(withOption('dates', columns), options),
    ...marks.slice(0, 2).map((choice) => `{ decimal: '${choice.replace('\0', "' } ")}`),
  ];
  if (markers.length > 0 && markers.length <= MOST_MARKERS)
    remedies.push(`${optionWith(options, 'na', markers)} if ${markers.length > 1 ? 'they mean' : 'it means'} missing`);
  if (lines[0] && lines.length <= MOST_MARKERS)
    remedies.push(
      `${optionWith(options, 'skip', lines)} if ${lines.length > 1 ? 'those lines are no rows' : 'that line is no row'}`,
    );
  const names = columns.map(({ name }) => name);
  remedies.push(
    `${optionWith(options, 'categories', names)} if ${names.length > 1 ? 'the columns are' : 'the column is'} text`,
  );
  const advice = `Correct ${cells.length > 1 ? 'them' : 'it'}, or pass ${remedies.join(', or ')}.`;
  const { code, option } = cells[0].fault;
  return new GramianError(code, `${found.join(' ')} ${advice}`, { option });
}
