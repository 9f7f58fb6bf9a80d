// One file's pieces, in whichever format it has.
import { GramianError } from '../base/errors.js';
import { readArrow } from './arrow.js';
import { nameOf, type OpenFile, openFile, type Source } from './bytes.js';
import { readCsv } from './csv/read-csv.js';
import { readNpy } from './npy.js';
import type { Format } from './options.js';
import { readParquet } from './parquet.js';
import { badFile, type Piece, type Reader, type ReaderOptions } from './piece.js';

const READERS: Record<Format, Reader> = { csv: readCsv, parquet: readParquet, arrow: readArrow, npy: readNpy };

const MAGIC: [string, Format][] = [
  // With the tag of the first page header, since a CSV's first column may be called PAR1.
  ['PAR1\x15', 'parquet'],
  ['ARROW1\0\0', 'arrow'],
  ['\xff\xff\xff\xff', 'arrow'],
  ['\x93NUMPY', 'npy'],
];

/** Each would otherwise be taken for text in some other encoding, or with a stray quote. */
const UNREAD: [string, string][] = [
  ['PK\x03\x04', 'a zip archive, such as .xlsx or .npz'],
  ['\xd0\xcf\x11\xe0', 'an .xls workbook'],
  ['BZh91AY', 'compressed by bzip2'],
  ['\xfd7zXZ', 'compressed by xz'],
  ['\x28\xb5\x2f\xfd', 'compressed by Zstd'],
  ['[{"', 'JSON'],
  ['{"', 'JSON'],
];

async function formatOf({ name, queue }: OpenFile): Promise<Format> {
  for (const [magic, format] of MAGIC) if (await queue.startsWith(magic)) return format;
  for (const [magic, kind] of UNREAD) {
    if (await queue.startsWith(magic))
      throw badFile(name, `is ${kind}. Save the table as CSV, Parquet, Arrow or .npy.`);
  }
  return 'csv';
}

export async function* piecesOf(source: Source, options: ReaderOptions): AsyncGenerator<Piece> {
  const { signal } = options;
  let file: OpenFile | undefined;
  let format: Format | undefined;
  try {
    signal?.throwIfAborted();
    file = await openFile(source, signal);
    if ((await file.queue.peek(1)).length === 0) throw new GramianError('NO_ROWS', `${file.name} is empty.`);
    format = options.format ?? (await formatOf(file));
    for await (const piece of READERS[format](file, options)) {
      signal?.throwIfAborted();
      yield piece;
    }
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof GramianError) throw cause;
    const { code, message } = Object(cause) as { code?: unknown; message?: string };
    const reason = code === 'ENOENT' ? 'there is no such file' : (message ?? String(cause));
    // fetch repeats a URL that it refuses, password and all.
    const shown = reason.replace(/https?:\/\/\S+/g, (url) => nameOf(url));
    const as = format ? ` as ${format}` : '';
    throw new GramianError('BAD_FILE', `${nameOf(source)} cannot be read${as}: ${shown.replace(/\.$/, '')}.`, {
      cause,
    });
  } finally {
    await file?.close();
  }
}
