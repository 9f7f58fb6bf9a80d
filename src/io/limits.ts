// Far above real files. Past them, a damaged file would take gigabytes and minutes before it failed.
import { GramianError } from '../base/errors.js';

export const LIMITS = {
  columns: 1 << 18,
  'characters in a line': 1 << 23,
  'bytes of JSON in one value': 1 << 28,
  'bytes in a header': 1 << 20,
  'values in a page': 1 << 26,
  'rows in a batch': 1 << 27,
  'bytes in a compressed block': 1 << 30,
  // fzstd may misread a reference that reaches further back.
  'bytes in a Zstd window': 1 << 25,
} as const;

/** `subject` starts the sentence: a file's name, or a line of it. */
export function checkLimit(subject: string, count: number, what: keyof typeof LIMITS, remedy = ''): void {
  if (count <= LIMITS[what]) return;
  const limit = LIMITS[what].toLocaleString('en');
  throw new GramianError('BAD_FILE', `${subject} has over ${limit} ${what}, which is the limit.${remedy}`);
}
