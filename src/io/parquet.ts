// Parquet, decoded by hyparquet a page at a time, so that a huge row group is never held as values.
import {
  type ColumnMetaData,
  type DecodedArray,
  parquetMetadataAsync,
  parquetSchema,
  type SchemaTree,
} from 'hyparquet';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { convert, DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { compressors, decompressZstd } from 'hyparquet-compressors';
import type { OpenFile, RandomAccess } from './bytes.js';
import type { TableOptions } from './options.js';
import {
  badFile,
  type ColumnValues,
  chooseColumns,
  notNumbers,
  type Piece,
  rowsPerPiece,
  toFloats,
  toTexts,
} from './piece.js';

type Decoder = Parameters<typeof readPage>[2];

/** Dates would lose fractions of a millisecond, and cost an object a row. */
const TIMES_AS_NUMBERS = {
  ...DEFAULT_PARSERS,
  timestampFromMilliseconds: Number,
  timestampFromMicroseconds: (micros: bigint) => Number(micros) / 1e3,
  timestampFromNanoseconds: (nanos: bigint) => Number(nanos / 1000n) / 1e3,
  dateFromDays: (days: number) => days * 86_400_000,
};

function holdsText(file: string, { element, children }: SchemaTree): boolean {
  const logical = element.logical_type?.type ?? element.converted_type;
  if (children.length > 0 || element.repetition_type === 'REPEATED')
    throw notNumbers(file, element.name, 'nested values');
  if (!element.type?.endsWith('BYTE_ARRAY') || logical === 'DECIMAL' || logical === 'FLOAT16') return false;
  if (logical ? /^(STRING|UTF8|ENUM|UUID)$/.test(logical) : element.type === 'BYTE_ARRAY') return true;
  throw notNumbers(file, element.name, logical ?? 'bytes');
}

/** With a dictionary, the cells are positions in it. Either way, null is a missing value. */
interface Page {
  readonly cells: DecodedArray;
  readonly dictionary?: ColumnValues;
}

function* pagesOf(buffer: ArrayBuffer, decoder: Decoder, text: boolean): Generator<Page, undefined> {
  const reader = { view: new DataView(buffer), offset: 0 };
  // With no dictionary and no type to convert to, hyparquet leaves the positions as they are.
  const positions: Decoder = { ...decoder, element: { name: decoder.element.name, type: 'INT32' } };
  let dictionary: ColumnValues | undefined;
  while (reader.offset < buffer.byteLength) {
    const header = parquetHeader(reader);
    const coded = (header.data_page_header ?? header.data_page_header_v2)?.encoding.endsWith('_DICTIONARY');
    if (coded && !dictionary) throw new Error('a dictionary is missing');
    const { data: cells = [] } = readPage(reader, header, coded ? positions : decoder, undefined, 0);
    if (header.type === 'DICTIONARY_PAGE') dictionary = (text ? toTexts : toFloats)(convert(cells, decoder));
    else if (coded) yield { cells, dictionary };
    else yield { cells: text ? toTexts(cells) : cells };
  }
}

function copyNumbers({ cells, dictionary }: Page, start: number, into: Float64Array): void {
  if (!dictionary) toFloats(cells, start, into);
  else {
    for (let row = 0; row < into.length; row++) {
      const position = cells[start + row];
      into[row] = position === null ? Number.NaN : (dictionary[position] as number);
    }
  }
}

function copyTexts({ cells, dictionary }: Page, start: number, count: number, into: (string | null)[], at: number) {
  for (let row = 0; row < count; row++) {
    const cell = cells[start + row];
    into[at + row] = dictionary && cell !== null ? dictionary[cell] : cell;
  }
}

/** Returns a function that gives the chunk's next `count` values. */
async function openChunk(file: RandomAccess, chunk: ColumnMetaData, schemaPath: SchemaTree[], text: boolean) {
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const decoder = {
    ...chunk,
    pathInSchema: chunk.path_in_schema,
    element: schemaPath[1].element,
    schemaPath,
    compressors: {
      ...compressors,
      ZSTD: (bytes: Uint8Array, size: number) => decompressZstd(bytes, new Uint8Array(size)),
    },
    parsers: text ? DEFAULT_PARSERS : TIMES_AS_NUMBERS,
  };
  const pages = pagesOf(await file.slice(start, start + Number(chunk.total_compressed_size)), decoder, text);
  let page: Page = { cells: [] };
  let at = 0;
  return (count: number): ColumnValues => {
    const values = text ? new Array(count) : new Float64Array(count);
    for (let row = 0; row < count; ) {
      if (at === page.cells.length) {
        const next = pages.next().value;
        if (!next) throw new Error(`column ${chunk.path_in_schema[0]} has fewer values than its row group`);
        [page, at] = [next, 0];
      }
      const length = Math.min(count - row, page.cells.length - at);
      if (values instanceof Float64Array) copyNumbers(page, at, values.subarray(row, row + length));
      else copyTexts(page, at, length, values, row);
      row += length;
      at += length;
    }
    return values;
  };
}

export async function* readParquet(opened: OpenFile, options: TableOptions): AsyncGenerator<Piece> {
  const file = await opened.seekable();
  const metadata = await parquetMetadataAsync(file);
  const root = parquetSchema(metadata);
  const allNames = root.children.map(({ element }) => element.name);
  const fields = chooseColumns(opened.name, allNames, options).map((column) => root.children[column]);
  const names = fields.map(({ element }) => element.name);
  const text = fields.map((field, j) => holdsText(opened.name, field) || !!options.categories?.includes(names[j]));
  yield { names, columns: text.map((isText) => (isText ? [] : new Float64Array(0))) };

  const step = rowsPerPiece(names.length);
  for (const group of metadata.row_groups) {
    const rows = Number(group.num_rows);
    if (rows === 0) continue;
    const chunks = new Map(group.columns.map((chunk) => [chunk.meta_data?.path_in_schema[0], chunk]));
    const takers = await Promise.all(
      fields.map(async (field, j) => {
        const { meta_data: chunk, file_path: elsewhere } = chunks.get(names[j]) ?? {};
        if (!chunk || elsewhere) throw badFile(opened.name, 'is encrypted, or keeps its columns in other files.');
        return openChunk(file, chunk, [root, field], text[j]);
      }),
    );
    for (let row = 0; row < rows; row += step) {
      yield { names, columns: takers.map((take) => take(Math.min(step, rows - row))) };
    }
  }
}
