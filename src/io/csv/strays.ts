// Lines among the rows that are no rows, and one message whose advice passes over them all.
import type { GramianError } from '../../base/errors.js';
import type { TableOptions } from '../options.js';
import { optionWith } from './faults.js';
import { lineError } from './records.js';
import { asEntries, matches } from './skip.js';

export interface Stray {
  readonly line: number;
  /** A `title` has one cell, and `names` has a word over each column of numbers. */
  readonly kind: 'header' | 'names' | 'title' | 'ragged' | 'comment' | 'summary';
  /** Continues a sentence that has named the line. */
  readonly fault: string;
  /** For `skip`: it matches this line and others like it. */
  readonly pattern: string;
  readonly afterBlank: boolean;
}

/** What was seen from the first stray line on. */
export interface Survey {
  readonly strays: Stray[];
  /** The lines that are rows. */
  readonly rows: { line: number; text: string }[];
  /** Whether that is all the rest of the file. */
  whole: boolean;
  rowsAbove: number;
}

/** Up to this many are advised by their numbers, which cannot match a row. */
const FEW_LINES = 5;
const PAGE = /\b(page|seite|p\.)/i;

const isMisshapen = ({ kind }: Stray) => kind === 'ragged' || kind === 'title' || kind === 'names';

/** Whether the strays up to the next row start another table. A page's furniture is told by its recurring. */
function startsTable({ strays, rows }: Survey): 'surely' | 'perhaps' | undefined {
  const nextRow = rows[0]?.line ?? Infinity;
  const gap = strays.filter(({ line }) => line < nextRow);
  const has = (kind: Stray['kind']) => gap.some((stray) => stray.kind === kind);
  const recurs = ({ pattern }: Stray) => strays.some((other) => other.line > nextRow && other.pattern === pattern);
  const titled = gap.some((stray) => stray.kind === 'title' && !recurs(stray) && !PAGE.test(stray.pattern));
  const isApart = titled || gap.some(({ afterBlank }) => afterBlank);
  const goesOn = rows.length > 0 || (has('ragged') && gap.length > 1);
  if (!isApart || !goesOn) return undefined;
  if (has('names') || (has('header') && titled) || (rows.length === 0 && has('ragged'))) return 'surely';
  return gap[0].afterBlank && (titled || (has('header') && !gap.some(recurs) && !has('title'))) ? 'perhaps' : undefined;
}

/** Whether the line that was taken for the header is more likely one of a long preamble's. */
function isAmongNotes({ strays, rows, rowsAbove }: Survey, mayBeTable: boolean): boolean {
  const texts = new Set(
    strays.filter(({ kind }) => kind === 'title' || kind === 'names').map(({ pattern }) => pattern),
  );
  return (
    (rowsAbove < FEW_LINES && texts.size > FEW_LINES) ||
    (!mayBeTable && strays.filter(isMisshapen).length > Math.max(FEW_LINES, rows.length))
  );
}

function entriesFor({ strays, rows, whole }: Survey, severalFiles?: boolean): (number | string)[] {
  const byNumber = whole && strays.length <= FEW_LINES && !severalFiles;
  const isSafe = (pattern: string) => /\p{L}|#/u.test(pattern) && !rows.some(({ text }) => matches(text, pattern));
  const general = byNumber ? [] : strays.filter(({ kind }) => kind !== 'ragged' && kind !== 'names');
  const recurring = general.filter(
    (stray) =>
      stray.kind !== 'title' ||
      PAGE.test(stray.pattern) ||
      general.some((other) => other !== stray && other.pattern === stray.pattern),
  );
  const patterns = new Set([...new Set(recurring.map(({ pattern }) => pattern))].filter(isSafe));
  return [...asEntries(strays.filter(({ pattern }) => !patterns.has(pattern)).map(({ line }) => line)), ...patterns];
}

export function strayError(
  file: string,
  survey: Survey,
  options: TableOptions & { oneOfSeveral?: boolean },
): GramianError {
  const { strays } = survey;
  const [{ line, kind, fault }] = strays;
  const skipping = optionWith(options, 'skip', entriesFor(survey, options.oneOfSeveral));
  const table = survey.rowsAbove > 0 && startsTable(survey);
  // Advice to skip so many would keep a table in the notes, and lose the real one.
  if (options.header === undefined && isAmongNotes(survey, !!table)) {
    const remedy = "Pass { header } with the header's line, or { skip } with the range of lines above the table";
    return lineError(
      'AMBIGUOUS',
      file,
      line,
      `${fault}, and many lines below it are no rows either. ${remedy}.`,
      'header',
    );
  }
  if (table) {
    // Totals may end the first table.
    const start = strays.find((stray) => stray.kind !== 'summary')?.line ?? line;
    const other = table === 'perhaps' ? `, or ${skipping} if it only goes on` : '';
    const remedy = `Pass ${optionWith(options, 'skip', [`${line}-`])} to read the first${other}`;
    return lineError('AMBIGUOUS', file, start, `starts a second table. ${remedy}.`, 'skip');
  }
  // To skip the lines at fault would leave nothing.
  if (kind === 'ragged' && survey.rowsAbove + survey.rows.length === 0 && options.header !== false) {
    const above = optionWith(options, 'skip', [`1-${line - 1}`]);
    const remedy = `Correct the header, or pass { header: false } and ${above} to read the rows without it`;
    return lineError('BAD_FILE', file, line, `${fault}. ${remedy}, or { delimiter } if that is wrong.`, 'header');
  }
  const them = strays.length > 1 ? 'all the lines that are no rows' : 'that line';
  if (isMisshapen(strays[0])) {
    const remedy = `Correct it, or pass ${skipping} to leave out ${them}, or { delimiter } if that is wrong`;
    return lineError('BAD_FILE', file, line, `${fault}. ${remedy}.`, 'skip');
  }
  const keeping = kind === 'comment' || kind === 'summary' ? ', or { allRows: true } if it is a row' : '';
  return lineError('AMBIGUOUS', file, line, `${fault}. Pass ${skipping} to leave out ${them}${keeping}.`, 'skip');
}
