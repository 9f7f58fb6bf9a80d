// Exit codes, and lines of files in place of rows.
import { type ErrorCode, GramianError } from '../base/errors.js';

export const EXIT = { data: 1, usage: 2, accuracy: 3, empty: 4 } as const;

const EXIT_OF: Partial<Record<ErrorCode, number>> = {
  INVALID_OPTION: EXIT.usage,
  UNKNOWN_OPTION: EXIT.usage,
  NO_ROWS: EXIT.empty,
  ACCURACY: EXIT.accuracy,
  NOT_CONVERGED: EXIT.accuracy,
};

export function usageError(message: string): GramianError {
  return new GramianError('INVALID_OPTION', message);
}

export function exitCodeOf(error: unknown): number {
  return (error instanceof GramianError && EXIT_OF[error.code]) || EXIT.data;
}

interface Located {
  locate(row: number): string | undefined;
}

/** A message with the file and line of its row. */
export function located(table: Located, { message, row }: { message: string; row?: number }): string {
  const place = row !== undefined && table.locate(row);
  const own = message.replace(/^In batch \d+, which starts at row \d+: /, '');
  if (!place) return own;
  const opening = place[0].toUpperCase() + place.slice(1);
  return own
    .replace(/^Row \d+( of (column "(?:[^"\\]|\\.)*"))?/, (_, of, column) => (of ? `${opening}, ${column},` : opening))
    .replace(/ in row \d+\./, () => ` in ${place}.`)
    .replace(/, is NaN( or missing)?\./, ', is missing.');
}

/** Runs a job on a table, and names the file and line of a row that it fails on. */
export async function locating<Result>(table: Located, job: () => Promise<Result>): Promise<Result> {
  try {
    return await job();
  } catch (cause) {
    throw cause instanceof GramianError ? new GramianError(cause.code, located(table, cause), { cause }) : cause;
  }
}
