// Numbers as people and spreadsheets write them.
import { Wide } from '../../base/wide.js';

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

/** All that float64 holds exactly. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
/** Digits are summed in a head, which stays below 10^15 and so is exact, and past that in a tail. */
const FULL_HEAD = 1e14;
const LARGEST_TAIL_SCALE = 1e4;

const quotient = /* @__PURE__ */ new Wide();

/** (head × scale + tail) / power, correctly rounded, or NaN if it is too near a tie to tell. */
function longQuotient(head: number, scale: number, tail: number, power: number): number {
  const { hi, lo } = quotient.set(head).multiply(scale).add(tail).divide(power);
  const margin = hi * 1e-28;
  return hi + (lo + margin) === hi + (lo - margin) ? hi : Number.NaN;
}

function storeLongDecimal(cell: string, markCode: number, into: Float64Array, to: number): boolean {
  const last = cell.length - 1;
  let head = 0;
  let tail = 0;
  let scale = 1;
  let sign = 1;
  let point = last;
  for (let at = 0; at <= last; at++) {
    const code = cell.charCodeAt(at);
    if (code >= 48 && code <= 57) {
      if (head < FULL_HEAD) head = head * 10 + (code - 48);
      else {
        tail = tail * 10 + (code - 48);
        scale *= 10;
      }
    } else if (code === markCode && point === last) point = at;
    else if (code === 45 && at === 0) sign = -1;
    else return false;
  }
  const power = POWERS_OF_TEN[last - point];
  const value = scale === 1 ? head / power : longQuotient(head, scale, tail, power);
  into[to] = sign * value;
  return scale <= LARGEST_TAIL_SCALE && !Number.isNaN(value);
}

/**
 * Stores a plain number of up to 19 digits that has no exponent, as most are, faster than Number can. Returns false for
 * any other cell. Up to 15 digits and their power of ten are both exact, so one division rounds correctly.
 */
export function storeDecimal(cell: string, markCode: number, into: Float64Array, to: number): boolean {
  const last = cell.length - 1;
  // Nine digits fit 32 bits, and this loop in integers is small enough to be inlined.
  if (last >= 9) return last < POWERS_OF_TEN.length && storeLongDecimal(cell, markCode, into, to);
  let digits = 0;
  let sign = 1;
  let point = last;
  let hasDigit = false;
  for (let at = 0; at <= last; at++) {
    const code = cell.charCodeAt(at);
    if (code >= 48 && code <= 57) {
      digits = (digits * 10 + (code - 48)) | 0;
      hasDigit = true;
    } else if (code === markCode && point === last) point = at;
    else if (code === 45 && at === 0) sign = -1;
    else return false;
  }
  into[to] = sign * (point === last ? digits : digits / POWERS_OF_TEN[last - point]);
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
  const text = cell
    .replace(/[！-～]+/g, (wide) => wide.normalize('NFKC'))
    .replace(/[−–]/g, '-')
    // A spreadsheet's accounting format writes 0 as a dash beside the currency.
    .replace(/^(\p{Sc})\s*-$|^-\s+(\p{Sc})$/u, (_, before, after) => `0${before ?? after}`)
    .replace(/^(\p{Sc}?\s?)\((.*)\)$/u, '-$1$2');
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
