// Numbers as people and spreadsheets write them.

export type Mark = '.' | ',';

const POWERS_OF_TEN = Float64Array.from({ length: 16 }, (_, power) => Number(`1e${power}`));
const MINUS = 45;
const ZERO = 48;
export const DOT = 46;
const isDigit = (code: number) => code >= ZERO && code <= ZERO + 9;

/** The value of a cell with only digits, a sign, the decimal mark and an exponent. NaN for any other. */
export function plainNumber(cell: string, markCode: number): number {
  const { length } = cell;
  const start = cell.charCodeAt(0) === MINUS ? 1 : 0;
  let digits = 0;
  let point = -1;
  let at = start;
  // Up to 15 digits and their power of ten are both exact, so one division rounds correctly.
  for (; at < length && length <= 15 + start; at++) {
    const code = cell.charCodeAt(at);
    if (isDigit(code)) digits = digits * 10 + (code - ZERO);
    else if (code === markCode && point < 0) point = at;
    else break;
  }
  if (at === length && length - start > (point < 0 ? 0 : 1)) {
    const value = point < 0 ? digits : digits / POWERS_OF_TEN[length - 1 - point];
    return start ? -value : value;
  }
  // Number also takes padding, 0x10 and 0b1.
  const second = cell.charCodeAt(start + 1);
  const decimal = isDigit(cell.charCodeAt(start)) && (second === DOT || isDigit(second));
  return markCode === DOT && decimal ? Number(cell) : Number.NaN;
}

export interface Spelling {
  /** The value under each decimal mark, or NaN if that mark cannot give this text. */
  readonly '.': number;
  readonly ',': number;
  /** A percent sign or a currency, if there is one. */
  readonly unit: string;
}

const SPELLING = /^([-+]?)\s?(\p{Sc}?)\s?([-+]?)([\d.,](?:[\d.,'’\s]*[\d.,])?)(?:[ed]([-+]?\d+))?\s?(%|\p{Sc})?(-?)$/iu;
/** Groups are of three digits, or in India of two before the last. */
const DIGITS = {
  '.': /^(\d*|[1-9]\d{0,2}([,'’\s])(?:(?:\d{3}\2)*|(?:\d\d\2)+)\d{3})(?:\.(\d*))?$/,
  ',': /^(\d*|[1-9]\d{0,2}([.'’\s])(?:\d{3}\2)*\d{3})(?:,(\d*))?$/,
};
const LONGEST_NUMBER = 400;

/** How a trimmed cell reads as a number, if it does under either mark. */
export function spellingOf(cell: string): Spelling | undefined {
  const whole = plainNumber(cell, 0);
  if (!Number.isNaN(whole)) return { '.': whole, ',': whole, unit: '' };
  if (cell.length > LONGEST_NUMBER) return undefined;
  const text = cell.replace(/[−–]/g, '-').replace(/^(\p{Sc}?\s?)\((.*)\)$/u, '-$1$2');
  if (/^[-+]?(inf(inity)?|∞)$/i.test(text)) {
    const value = text[0] === '-' ? -Infinity : Infinity;
    return { '.': value, ',': value, unit: '' };
  }
  const [, before, currency, after, digits, exponent = '0', suffix = '', trailing] = SPELLING.exec(text) ?? [];
  const sign = `${before}${after}${trailing}`;
  if (!/\d/.test(digits ?? '') || sign.length > 1 || (currency && suffix)) return undefined;
  const under = (mark: Mark) => {
    const [, whole, , fraction = ''] = DIGITS[mark].exec(digits) ?? [];
    const power = Number(exponent) - (suffix === '%' ? 2 : 0);
    return whole === undefined ? Number.NaN : Number(`${sign}0${whole.replace(/\D/g, '')}.${fraction}e${power}`);
  };
  const spelling = { '.': under('.'), ',': under(','), unit: currency || suffix };
  return Number.isNaN(spelling['.']) && Number.isNaN(spelling[',']) ? undefined : spelling;
}

/** The decimal mark, if only one can give this spelling. */
export function markOf(spelling: Spelling): Mark | undefined {
  if (Number.isNaN(spelling[','])) return '.';
  return Number.isNaN(spelling['.']) ? ',' : undefined;
}

/** The mark that most of these spellings call for. */
export function commonMark(spellings: readonly Spelling[]): Mark | undefined {
  const marks = spellings.map(markOf).filter((mark) => mark !== undefined);
  if (marks.length === 0) return undefined;
  return 2 * marks.filter((mark) => mark === ',').length > marks.length ? ',' : '.';
}
