// Numbers as people and spreadsheets write them.

export type Mark = '.' | ',';

/** The value of a cell with only digits, a sign, an exponent and the decimal mark, if that is known. NaN for any other. */
export function plainNumber(cell: string, mark?: Mark): number {
  const first = cell.charCodeAt(0);
  // Number also reads a blank as 0, and takes 0x10 and 0b1. Codes 45 to 57 are the minus, the dot and the digits.
  if (!(first >= 45 && first <= 57) || (first === 48 && cell.length > 1 && cell.charCodeAt(1) > 57)) return Number.NaN;
  if (mark === '.') return +cell;
  if (cell.includes('.')) return Number.NaN;
  return mark ? +cell.replace(',', '.') : +cell;
}

const POWERS_OF_TEN = Float64Array.from({ length: 15 }, (_, power) => Number(`1e${power}`));

/**
 * Stores a plain number that is short and has no exponent, as most are, faster than Number can. Returns false for any
 * other cell. Up to 15 digits and their power of ten are both exact, so one division rounds correctly.
 */
export function storeShortNumber(cell: string, mark: Mark | undefined, into: Float64Array, to: number): boolean {
  const last = cell.length - 1;
  if (last < 0 || last >= 15) return false;
  const markCode = mark === '.' ? 46 : mark === ',' ? 44 : -1;
  let digits = 0;
  let sign = 1;
  let point = last;
  let hasDigit = false;
  for (let at = 0; at <= last; at++) {
    const code = cell.charCodeAt(at);
    if (code >= 48 && code <= 57) {
      digits = digits * 10 + (code - 48);
      hasDigit = true;
    } else if (code === markCode && point === last) point = at;
    else if (code === 45 && at === 0) sign = -1;
    else return false;
  }
  into[to] = (sign * digits) / POWERS_OF_TEN[last - point];
  return hasDigit;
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
  const whole = plainNumber(cell);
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
