// Dates as milliseconds since 1970. One with no zone is in UTC, so that a file reads the same everywhere.

export type DateOrder = 'dmy' | 'mdy';

const TIME = String.raw`(?:(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([AP]M)? ?(?:Z|UTC|([-+])(\d\d):?(\d\d)?)?)?`;
const DATE = new RegExp(String.raw`^(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)${TIME}$`, 'i');
const MONTH = /^\d{4}-(0[1-9]|1[0-2])$/;
const NAMED_MONTH =
  /^(\w+,? )?(\d\d?[-. ]+)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-., ]+\d[\d\s,:TZ]*$/i;

/** Whether a cell is written like a date, even if it is one that `timeOf` refuses. */
export function looksLikeDate(cell: string): boolean {
  return DATE.test(cell) || MONTH.test(cell) || (NAMED_MONTH.test(cell) && /\d.*\D\d|\d{4}/.test(cell));
}

/** NaN unless the cell is a real date, with the year first or, in the given order, last. */
export function timeOf(cell: string, order?: DateOrder): number {
  const match = DATE.exec(cell.length === 7 && MONTH.test(cell) ? `${cell}-01` : cell);
  if (!match) return Number.NaN;
  const [, first, , middle, last, hours = 0, minutes = 0, seconds = '0', half, sign, zoneHours = 0, zoneMinutes = 0] =
    match;
  const yearFirst = first.length === 4;
  if (!yearFirst && (!order || last.length !== 4)) return Number.NaN;
  const [year, month, day] = yearFirst
    ? [first, middle, last]
    : order === 'dmy'
      ? [last, middle, first]
      : [last, first, middle];
  const date = new Date(0);
  const midnight = date.setUTCFullYear(+year, +month - 1, +day);
  const second = Number(seconds.replace(',', '.'));
  const real = date.getUTCMonth() === +month - 1 && date.getUTCDate() === +day;
  if (!real || +hours > (half ? 12 : 24) || +minutes > 59 || second >= 61) return Number.NaN;
  const hour = half ? (+hours % 12) + (half.toUpperCase() === 'PM' ? 12 : 0) : +hours;
  const zone = (sign === '-' ? -1 : 1) * (60 * +zoneHours + +zoneMinutes);
  return midnight + (60 * hour + +minutes - zone) * 60_000 + second * 1000;
}

/** The order that these dates call for, if any can be read in only one. */
export function orderOf(cells: readonly string[]): DateOrder | undefined {
  for (const cell of cells) {
    const possible = (['dmy', 'mdy'] as const).filter((order) => !Number.isNaN(timeOf(cell, order)));
    if (possible.length === 1) return possible[0];
  }
  return undefined;
}
