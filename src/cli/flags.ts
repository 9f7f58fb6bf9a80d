// The flags that several commands share, and how their values are read.
import { readFileSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import Papa from 'papaparse';
import { FORMATS } from '../io/options.js';
import { usageError } from './failure.js';

export function aNumber(text: string): number {
  if (text.trim() === '' || Number.isNaN(Number(text))) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

/** A line of CSV, so that a name with a comma can be quoted. A repeated flag adds to the list. */
export function aList(text: string, earlier: string[] = []): string[] {
  const { data, errors } = Papa.parse<string[]>(text, { delimiter: ',', newline: '\n' });
  if (errors.length > 0 || data.length > 1) throw new InvalidArgumentError('A quote is not closed.');
  return [...earlier, ...(data[0] ?? [''])];
}

/** A file's names are read without their padding. */
export function someNames(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...aList(text.replace(/(^|,) +| +(?=,|$)|("[^"]*")/g, '$1$2'))];
}

/** `column=a,b`, which may be repeated. */
export function byColumn<Item>(item: (text: string) => Item) {
  return (text: string, earlier: Record<string, Item[]> = {}) => {
    const [, column, items] = /^((?:"[^"]*")+|[^=]+)=(.*)$/s.exec(text) ?? [];
    if (!column) throw new InvalidArgumentError('It must start with a column and =.');
    return { ...earlier, [aList(column).join(',')]: aList(items).map(item) };
  };
}

export const someNumbers = (text: string) => aList(text).map(aNumber);

/** Puts the arguments that each --flags-file lists in its place. */
export function withFlagFiles(args: readonly string[]): string[] {
  return args.flatMap((arg, at) => {
    const path = args[at - 1] === '--flags-file' ? arg : /^--flags-file=(.*)/s.exec(arg)?.[1];
    if (path === undefined) return arg === '--flags-file' && at + 1 < args.length ? [] : [arg];
    try {
      const listed: unknown = JSON.parse(readFileSync(path, 'utf8'));
      if (Array.isArray(listed) && listed.every((item) => typeof item === 'string')) return listed;
      throw new Error('it holds something else');
    } catch (cause) {
      throw usageError(`--flags-file needs a JSON list of strings in ${path}: ${(cause as Error).message}.`);
    }
  });
}

const DELIMITER_NAMES = new Map([
  ['tab', '\t'],
  ['\\t', '\t'],
  ['space', ' '],
]);

export function addColumnFlags(command: Command): Command {
  const levels = new Option('--levels <column=levels>', "a category's levels, the reference first; repeatable");
  return command
    .option('-f, --features <columns>', 'the columns of x (default: all that have no other use)', someNames)
    .option('-x, --exclude <columns>', 'columns to leave out', someNames)
    .option('-w, --weights <column>', "the column of the rows' weights")
    .option('--categories <columns>', 'columns that are categories although they hold numbers', someNames)
    .addOption(levels.argParser(byColumn(String)))
    .addOption(
      new Option('--missing <action>', 'for a row with a missing value (default: error)').choices(['error', 'drop']),
    );
}

export function addReadingFlags(command: Command): Command {
  return command
    .optionsGroup('Reading (found from the file unless given):')
    .addOption(new Option('--format <format>').choices(FORMATS))
    .option('--delimiter <character>', 'or "tab" or "space"', (text) => DELIMITER_NAMES.get(text) ?? text)
    .addOption(new Option('--decimal <mark>', 'the decimal mark').choices(['.', ',']))
    .option('--dates <forms>', 'dmy or mdy for dates such as 01/02/2024, or patterns such as d/M/yy', aList)
    .option('--header <line>', "the header's line, counted from 1", aNumber)
    .option('--no-header', 'there is none: the columns are x0, x1, …')
    .option('--skip <lines>', 'lines that are not rows: 2, 4-9, 40- or text such as "Page *"', aList)
    .option('--all-rows', 'a full line is a row even if it starts with # or Total')
    .option('--na <cells>', 'more cells that mean missing, beside NA and the like', aList)
    .option('--no-default-na', 'NA and the like are text')
    .option('--encoding <name>', 'such as windows-1252 or utf-16le (default: utf-8)')
    .optionsGroup('Computing:')
    .option('--tolerance <error>', 'the largest relative error allowed (default: 1e-6)', aNumber)
    .addOption(new Option('--backend <backend>', 'where to compute (default: auto)').choices(['auto', 'cpu', 'webgpu']))
    .option('--threads <count>', 'the most CPU threads to use (default: one a core)', aNumber);
}
