// The files that a command names: tables, or saved models and Moments.
import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { blob, text } from 'node:stream/consumers';
import { GramianError } from '../base/errors.js';
import { isStream, nameOf, type Source } from '../io/bytes/source.js';
import type { TableOptions } from '../io/options.js';
import { mergeMoments } from '../moments/merge.js';
import type { Moments } from '../moments/moments.js';
import { kindOf, type Saved, type SavedKind } from '../saving/kinds.js';
import { load } from '../saving/load.js';
import { usageError } from './failure.js';
import type { Terminal } from './terminal.js';

const PEEKED_BYTES = 64;

const entryOf = (path: string) => statSync(path, { throwIfNoEntry: false });

/** A pipe, as from <(command), can be read only once. */
function isPipe(path: string): boolean {
  const entry = entryOf(path);
  return entry !== undefined && !entry.isFile() && !entry.isDirectory();
}

export const orStandardInput = (files: readonly string[]) => (files.length > 0 ? files : ['-']);

export function sourcesOf(files: readonly string[], { stdin }: Terminal): Source[] {
  if (files.length === 0 && stdin.isTTY) throw usageError('Name a file, or pipe one in. See gramian --help.');
  if (files.indexOf('-') !== files.lastIndexOf('-')) throw usageError('Standard input can be named only once.');
  return orStandardInput(files).map((file) => (file === '-' ? stdin : isPipe(file) ? createReadStream(file) : file));
}

/** For a job that reads its rows more than once. */
export async function storedSourcesOf(files: readonly string[], terminal: Terminal): Promise<Source[]> {
  const stored = async (source: Source) =>
    isStream(source) ? new File([(await blob(source as AsyncIterable<Uint8Array>)) as Blob], nameOf(source)) : source;
  return Promise.all(sourcesOf(files, terminal).map(stored));
}

/** One file is a table on its own, whose folders give it no columns. */
export const asOneTable = (sources: readonly Source[]) => (sources.length === 1 ? sources[0] : sources);

export function tableOptionsOf(flags: TableOptions): TableOptions {
  const { exclude, format, delimiter, decimal, dates, header, allRows, na, defaultNa, encoding } = flags;
  const skip = flags.skip?.map((entry) => (/^\d+$/.test(String(entry)) ? Number(entry) : entry));
  return { exclude, format, delimiter, decimal, dates, header, skip, allRows, na, defaultNa, encoding };
}

export async function loadFile<Kind extends SavedKind>(
  file: string,
  kinds: readonly Kind[],
  terminal: Terminal,
): Promise<Saved<Kind>> {
  try {
    const saved = await text(file === '-' ? terminal.stdin : createReadStream(file));
    const result = load(saved);
    // Loaded as the first kind, any other is refused in the library's words.
    return kinds.includes(kindOf(result) as Kind) ? (result as Saved<Kind>) : load(saved, { kind: kinds[0] });
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === 'ENOENT' ? 'there is no such file.' : message.replace(/^load: /, '');
    throw new GramianError('BAD_FILE', `${file === '-' ? 'Standard input' : file} cannot be loaded: ${reason}`, {
      cause,
    });
  }
}

/** The stream's first bytes, which it will give again. */
async function peek(stream: Terminal['stdin']): Promise<string> {
  await once(stream, 'readable');
  const start: Buffer | null = stream.read();
  if (start) stream.unshift(start);
  return start?.toString('utf8', 0, PEEKED_BYTES) ?? '';
}

/** Whether these are files from `accumulate` and not tables. An editor may have sorted their fields. */
export async function areMoments([first]: readonly string[], { stdin }: Terminal): Promise<boolean> {
  if (first === '-' ? stdin.isTTY : !entryOf(first)?.isFile()) return false;
  const start = await (first === '-' ? peek(stdin) : text(createReadStream(first, { end: PEEKED_BYTES })));
  return /^\s*\{\s*"(format"\s*:\s*"gramian"|crc32"\s*:\s*"[\da-f]{8}"\s*,\s*"format")/.test(start);
}

export async function mergeFiles(files: readonly string[], terminal: Terminal): Promise<Moments> {
  let total: Moments | undefined;
  // One at a time, since each may take a gigabyte.
  for (const file of files) {
    const part = await loadFile(file, ['moments'], terminal);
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
