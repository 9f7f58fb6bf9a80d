// Dates as milliseconds since 1970, by date-fns. One with no zone is in UTC, so that a file reads the same everywhere.
import { UTCDateMini } from '@date-fns/utc/date/mini';
import { parse } from 'date-fns/parse';

export type DateOrder = 'dmy' | 'mdy';

const NUMERIC_DAY = /^(\d{4}|\d\d?)([-/.])\d\d?\2(\d{4}|\d\d?)$|^\d{4}-(0[1-9]|1[0-2])$/;
const MONTH_NAME =
  /\b(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)\b/i;
/** With M for the month's name. It has a year, or else two numbers. */
const NAMED_DAY = /^(\d+\W+M\W+\d+|M\W+\d+\W+\d+|M\W+\d{4}|\d{4}\W+M)$/;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+/i;
/** A day, hours and minutes, seconds, a half of the day and a zone. */
const PARTS =
  /^(.{4,40}?)(?:(?:T|,? +)(\d\d?:\d\d)(?::([0-6]\d(?:[.,]\d+)?))? ?([AP]M)? ?(?:Z|UTC|GMT|([-+][\d:]{2,5}))?)?$/i;
/** date-fns takes the century that puts a year of two digits within 50 of this one: from 1969 to 2068. */
const PIVOT = Date.UTC(2019, 0);
const EARLIEST = Date.UTC(1000, 0);
const MOST_REMEMBERED = 1 << 16;

/** The package's own `utc` sets up Intl as it is imported, which takes longer than a small fit. */
const utc = (time: Date | number | string) => new UTCDateMini(time);

/** A pattern takes microseconds, and a file's days and minutes recur. */
function remembering(compute: (text: string) => number): (text: string) => number {
  const known = new Map<string, number>();
  return (text) => {
    let value = known.get(text);
    if (value === undefined) {
      if (known.size >= MOST_REMEMBERED) known.clear();
      value = compute(text);
      // A slice would keep all the text around it alive.
      known.set([...text].join(''), value);
    }
    return value;
  };
}

/** NaN unless the text has this pattern. With no year in it, the time counts from 0. */
export function byPattern(text: string, pattern: string): number {
  if (/^[yMdHms]+$/.test(pattern) && text.length !== pattern.length) return Number.NaN;
  const time = parse(text, pattern, pattern.includes('y') ? PIVOT : 0, { in: utc }).getTime();
  // yyyy would take 17 for a year.
  return time >= EARLIEST || /\d{4}/.test(text) ? time : Number.NaN;
}

export function isPattern(pattern: unknown): boolean {
  const tokens = typeof pattern === 'string' ? pattern.replace(/'[^']*'/g, '') : '';
  // Other libraries' YYYY, DD and mm would mean a week's year, a day of the year and minutes.
  if (!/[yHhmtT]/.test(tokens) || /[^yMdEHhmsSaXxQtT\P{L}]/u.test(tokens) || /^[^Hhs]*m[^Hhs]*$/.test(tokens))
    return false;
  return !/^(dmy|mdy|ymd)$/.test(tokens) && (!tokens.includes('h') || tokens.includes('a'));
}

function dayOf(day: string): string | undefined {
  if (NUMERIC_DAY.test(day)) return day;
  const dated = day.replace(WEEKDAY, '');
  return NAMED_DAY.test(dated.replace(MONTH_NAME, 'M')) && MONTH_NAME.test(dated) ? dated : undefined;
}

/** Whether a cell is written like a date, even if it is one that only a pattern can read. */
export const looksLikeDate = (cell: string) => dayOf(PARTS.exec(cell)?.[1] ?? '') !== undefined;

function midnightOf(text: string, order?: DateOrder): number {
  const fields = dayOf(text)?.split(/\W+/) ?? [];
  const tokens = fields.map((field) => (/^\d{4}$/.test(field) ? 'yyyy' : /\d/.test(field) ? '' : 'MMM'));
  if (!tokens.includes('yyyy')) return Number.NaN;
  const unnamed = tokens[0] === 'yyyy' || order === 'mdy' ? ['M', 'd'] : order && ['d', 'M'];
  const left = tokens.includes('MMM') ? ['d'] : unnamed;
  if (!left) return Number.NaN;
  const short = fields.map((field, j) => (tokens[j] === 'MMM' ? field.slice(0, 3) : field));
  return byPattern(short.join(' '), tokens.map((token) => token || left.shift()).join(' '));
}

const zonePattern = (zone?: string) => (zone ? (zone.includes(':') ? 'XXX' : 'X') : '');

function clockTime(text: string): number {
  const [clock, half, zone] = text.split(' ');
  // ISO 8601 lets a day end at 24:00.
  if (clock === '24:00' && !half) return 86_400_000 + clockTime(`0:00  ${zone}`);
  const pattern = [half ? 'h:mm a' : 'H:mm', zonePattern(zone)];
  return byPattern([clock, half, zone].filter(Boolean).join(' '), pattern.join(' ').trim());
}

/** Reads real dates with a whole year, which comes first unless the month has a name or the order is given. Or gives NaN. */
export function dateReader(order?: DateOrder): (cell: string) => number {
  const [midnight, sinceMidnight] = [remembering((day) => midnightOf(day, order)), remembering(clockTime)];
  return (cell) => {
    const [, day = '', clock, seconds = '0', half = '', zone = ''] = PARTS.exec(cell) ?? [];
    if (!clock) return midnight(day);
    const second = Number(seconds.replace(',', '.'));
    return second < 61 ? midnight(day) + sinceMidnight(`${clock} ${half} ${zone}`) + second * 1000 : Number.NaN;
  };
}

export const patternReader = (pattern: string) => remembering((cell) => byPattern(cell, pattern));

/** The order that these dates call for, if any can be read in only one. */
export function orderOf(cells: readonly string[]): DateOrder | undefined {
  const [dayFirst, monthFirst] = [dateReader('dmy'), dateReader('mdy')];
  const telling = cells.find(
    (cell) => /^\d\d?\W\d/.test(cell) && Number.isNaN(dayFirst(cell)) !== Number.isNaN(monthFirst(cell)),
  );
  return telling === undefined ? undefined : Number.isNaN(dayFirst(telling)) ? 'mdy' : 'dmy';
}

/** The patterns, written as the first of these cells is, that read them all. */
export function patternsFor(cells: readonly string[]): string[] {
  const [, day = '', clock, seconds, half, zone] = PARTS.exec(cells[0]) ?? [];
  const fraction = seconds?.slice(2).replace(/\d/g, 'S');
  const time = cells[0]
    .slice(day.length)
    .replace(zone ?? /Z$/, '@')
    .replace(clock, half ? 'h:mm' : 'H:mm')
    .replace(`:${seconds}`, `:ss${fraction}`)
    .replace(/[AP]M$/i, 'a')
    .replace(/^T/, "'T'")
    .replace('@', zonePattern(zone) || 'X');
  const layouts = ['d M yy', 'M d yy', 'yy M d', ...(clock || /[-/]/.test(day) ? [] : ['H mm ss'])];
  const patterns = layouts.map((layout) => {
    const tokens = layout.split(' ');
    const token = (field: string, own = tokens.shift() ?? '') =>
      own === 'M' && /\D/.test(field) ? 'MMMM' : own === 'yy' && field.length === 4 ? 'yyyy' : own;
    return day.replace(/\w+/g, (field) => token(field)) + time;
  });
  return patterns.filter(
    (pattern) => isPattern(pattern) && cells.every((cell) => !Number.isNaN(byPattern(cell, pattern))),
  );
}
