// Parquet, decoded by hyparquet a page at a time, so that a huge row group is never held as values.
import { parquetMetadataAsync, parquetSchema, type SchemaTree } from 'hyparquet';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import type { OpenFile } from './bytes.js';
import { parquetCodecs } from './codecs.js';
import type { TableOptions } from './options.js';
import { ColumnPages } from './parquet-pages.js';
import { badFile, chooseColumns, notNumbers, type Piece, rowsPerPiece } from './piece.js';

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

export async function* readParquet(opened: OpenFile, options: TableOptions): AsyncGenerator<Piece> {
  const file = await opened.seekable();
  const metadata = await parquetMetadataAsync(file);
  const root = parquetSchema(metadata);
  const allNames = root.children.map(({ element }) => element.name);
  const chosen = chooseColumns(opened.name, allNames, options);
  const fields = chosen.map(({ position }) => root.children[position]);
  const names = chosen.map(({ name }) => name);
  const text = fields.map((field, j) => holdsText(opened.name, field) || chosen[j].asText);
  const readers = text.map((isText) => new ColumnPages(isText));
  yield { names, columns: readers.map((reader) => reader.take(0)) };

  const compressors = parquetCodecs();
  const step = rowsPerPiece(names.length);
  for (const group of metadata.row_groups) {
    const rows = Number(group.num_rows);
    if (rows === 0) continue;
    const chunks = new Map(group.columns.map((chunk) => [chunk.meta_data?.path_in_schema[0], chunk]));
    await Promise.all(
      fields.map(async (field, j) => {
        const { meta_data: chunk, file_path: elsewhere } = chunks.get(field.element.name) ?? {};
        if (!chunk || elsewhere) throw badFile(opened.name, 'is encrypted, or keeps its columns in other files.');
        if (Number(chunk.num_values) !== rows) throw new Error('a row group is damaged');
        const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
        readers[j].open(await file.slice(start, start + Number(chunk.total_compressed_size)), {
          ...chunk,
          pathInSchema: chunk.path_in_schema,
          element: field.element,
          schemaPath: [root, field],
          compressors,
          parsers: text[j] ? DEFAULT_PARSERS : TIMES_AS_NUMBERS,
        });
      }),
    );
    for (let row = 0; row < rows; row += step) {
      yield { names, columns: readers.map((reader) => reader.take(Math.min(step, rows - row))) };
    }
  }
}
