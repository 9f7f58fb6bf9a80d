// Errors in the command line's own terms: flags for options, and lines of files for rows.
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

const flagOf = (option: string) => option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** The library's messages give options as `{ missing: 'drop' }`. */
export function withFlags(message: string): string {
  return message
    .replace(/\{ (\w+)(?:: (\[(?:"(?:[^"\\]|\\.)*"|[^\]])*\]|'[^']*'|[\w.-]+))? \}/g, (_, option, value = '') => {
      if (value === 'false') return `--no-${flagOf(option)}`;
      const argument = value === 'true' ? '' : value.replace(/^\[(.*)\]$/, '$1').replace(/^'([\w-]+)'$/, '$1');
      return `--${flagOf(option)} ${argument}`.trim();
    })
    .replace(/^(?:fit\w+|solve\w+|accumulate|openTable|readTable|predict|transform): (\w+) must/, (_, option) => {
      return `--${flagOf(option)} must`;
    })
    .replace('out of features', 'out of --features');
}

/** Runs a job on a table, and names the file and line of a row that it fails on. */
export async function locating<Result>(
  table: { locate(row: number): string | undefined },
  job: () => Promise<Result>,
): Promise<Result> {
  try {
    return await job();
  } catch (error) {
    const place = error instanceof GramianError && error.row !== undefined && table.locate(error.row);
    if (!place) throw error;
    const opening = place[0].toUpperCase() + place.slice(1);
    const message = error.message
      .replace(/^In batch \d+, which starts at row \d+: /, '')
      .replace(/^Row \d+ of (column "(?:[^"\\]|\\.)*")/, (_, column) => `${opening}, ${column},`)
      .replace(/ in row \d+\./, () => ` in ${place}.`)
      .replace(/, is NaN( or missing)?\./, ', is missing.')
      .replace("{ missing: 'nan' }", '--missing blank');
    throw new GramianError(error.code, message, { cause: error });
  }
}
