// The files that a command names: tables, or saved models and Moments.
import { createReadStream, statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { GramianError } from '../errors.js';
import type { Source } from '../io/bytes.js';
import type { TableOptions } from '../io/options.js';
import { mergeMoments } from '../moments/merge.js';
import type { Moments } from '../moments/moments.js';
import type { Saved, SavedKind } from '../saving/kinds.js';
import { load } from '../saving/load.js';
import { usageError } from './failure.js';
import type { Terminal } from './terminal.js';

const entryOf = (path: string) => statSync(path, { throwIfNoEntry: false });

/** A pipe, as from <(command), can be read only once. */
function isPipe(path: string): boolean {
  const entry = entryOf(path);
  return entry !== undefined && !entry.isFile() && !entry.isDirectory();
}

/** With no files, a command reads standard input. */
export function sourcesOf(files: readonly string[], { stdin }: Terminal): Source[] {
  if (files.length === 0 && stdin.isTTY) throw usageError('Name a file, or pipe one in. See gramian --help.');
  if (files.indexOf('-') !== files.lastIndexOf('-')) throw usageError('Standard input can be named only once.');
  if (files.length === 0) return [stdin];
  return files.map((file) => (file === '-' ? stdin : isPipe(file) ? createReadStream(file) : file));
}

export function tableOptionsOf({
  format,
  delimiter,
  decimal,
  dates,
  header,
  skip,
  allRows,
  na,
  encoding,
}: TableOptions) {
  return { format, delimiter, decimal, dates, header, skip, allRows, na, encoding };
}

export async function loadFile<Kind extends SavedKind>(
  file: string,
  kind: Kind,
  terminal: Terminal,
): Promise<Saved<Kind>> {
  try {
    return load(await text(file === '-' ? terminal.stdin : createReadStream(file)), { kind });
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === 'ENOENT' ? 'there is no such file.' : message.replace(/^load: /, '');
    throw new GramianError('BAD_FILE', `${file === '-' ? 'Standard input' : file} cannot be loaded: ${reason}`, {
      cause,
    });
  }
}

/** Whether these are files from `accumulate` and not tables. No table starts as JSON does. */
export async function areMoments([first]: readonly string[]): Promise<boolean> {
  if (first === undefined || first === '-' || !entryOf(first)?.isFile()) return false;
  return /^\s*\{\s*"/.test(await text(createReadStream(first, { end: 63 })));
}

export async function mergeFiles(files: readonly string[], terminal: Terminal): Promise<Moments> {
  let total: Moments | undefined;
  // One at a time, since each may take a gigabyte.
  for (const file of files) {
    const part = await loadFile(file, 'moments', terminal);
    try {
      total = total ? mergeMoments([total, part]) : part;
    } catch (error) {
      if (!(error instanceof GramianError)) throw error;
      throw new GramianError(
        error.code,
        error.message.replace(/part 0/i, () => files[0]).replace(/^Part 1/, () => file),
      );
    }
  }
  return total as Moments;
}
