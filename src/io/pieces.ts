// One file's pieces, in whichever format it has.
import { GramianError } from '../base/errors.js';
import { readArrow } from './arrow.js';
import { openFile } from './bytes/open.js';
import { nameOf, type OpenFile, type Source } from './bytes/source.js';
import { readCsv } from './csv/read-csv.js';
import { readJson, START_OF_JSON } from './json.js';
import { readNpy } from './npy.js';
import type { Format } from './options.js';
import { readParquet } from './parquet.js';
import { badFile, type Piece, type Reader, type ReaderOptions } from './piece.js';

const READERS: Record<Format, Reader> = {
  csv: readCsv,
  json: readJson,
  parquet: readParquet,
  arrow: readArrow,
  npy: readNpy,
};

const MAGIC: [string, Format][] = [
  // With the tag of the first page header, since a CSV's first column may be called PAR1.
  ['PAR1\x15', 'parquet'],
  ['ARROW1\0\0', 'arrow'],
  ['\xff\xff\xff\xff', 'arrow'],
  ['\x93NUMPY', 'npy'],
];

const SAVE = 'Save the table as CSV, JSON, Parquet, Arrow or .npy.';
const UNPACK = 'Unpack it first.';

/** Each would otherwise be taken for text in some other encoding, or with a stray quote. */
const UNREAD: [RegExp, string][] = [
  [/^PK.{28}(\[Content_Types]|_rels\/|docProps\/|xl\/|mimetype)|^\xd0\xcf.\xe0/s, `a workbook or a document. ${SAVE}`],
  [/^PK[^ -~]{2}/, `a zip archive, such as .zip or .npz. ${UNPACK}`],
  [/^.{257}ustar *\0/s, `a tar archive. ${UNPACK}`],
  [/^BZh\d1AY/, `compressed by bzip2. ${UNPACK}`],
  [/^\xfd7zXZ/, `compressed by xz. ${UNPACK}`],
  [/^FEA1\0/, 'in the first version of Feather. Save it in the second, which is Arrow.'],
  [/^SQLite format 3/, `an SQLite database. ${SAVE}`],
  [/^\x89HDF/, `an HDF5 file. ${SAVE}`],
];

const NO_TABLES: [RegExp, string][] = [
  [/^\x89PNG|^\xff\xd8\xff|^GIF8[79]a|^RIFF....WEBP/s, 'an image'],
  [/^%PDF-/, 'a PDF'],
  [/^(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)/i, 'a web page or XML'],
];
const SNIFFED_BYTES = 512;

/** Text has no zeros, except UTF-16, which has a byte order mark or else no three of them together. */
const isBinary = (start: string) => !/^(\xff\xfe|\xfe\xff)/.test(start) && start.includes('\0\0\0');

async function formatOf({ name, queue }: OpenFile): Promise<Format> {
  const bytes = await queue.peek(SNIFFED_BYTES);
  const start = String.fromCharCode(...bytes);
  const [, format] = MAGIC.find(([magic]) => start.startsWith(magic)) ?? [];
  if (format) return format;
  const [, kind] = UNREAD.find(([pattern]) => pattern.test(start)) ?? [];
  if (kind) throw badFile(name, `is ${kind}`);
  const [, other] = NO_TABLES.find(([pattern]) => pattern.test(start)) ?? [];
  if (other || isBinary(start)) throw badFile(name, `is not a table: it is ${other ?? 'binary data'}.`);
  return START_OF_JSON.test(new TextDecoder().decode(bytes)) ? 'json' : 'csv';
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
