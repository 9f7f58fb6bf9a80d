// Parquet, decoded by hyparquet a page at a time, so that a huge row group is never held as values.
import { toByteArray } from 'base64-js';
import { type FileMetaData, parquetMetadataAsync, parquetSchema, type SchemaTree } from 'hyparquet';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { notesIn } from './arrow.js';
import type { OpenFile } from './bytes/source.js';
import { chooseColumns, refuseUnreadable } from './choose.js';
import { parquetCodecs } from './codecs.js';
import { ListPages } from './parquet-lists.js';
import { ColumnPages } from './parquet-pages.js';
import { badFile, type Piece, type ReaderOptions, rowsPerPiece, toTimes } from './piece.js';

/** Dates would lose fractions of a millisecond, and cost an object a row. */
const TIMES_AS_NUMBERS = {
  ...DEFAULT_PARSERS,
  timestampFromMilliseconds: Number,
  timestampFromMicroseconds: (micros: bigint) => Number(micros) / 1e3,
  timestampFromNanoseconds: (nanos: bigint) => Number(nanos / 1_000_000n) + Number(nanos % 1_000_000n) / 1e6,
  dateFromDays: (days: number) => days * 86_400_000,
};

/** From a column down to its values, as far as there is one way. */
function pathOf(field: SchemaTree): SchemaTree[] {
  return field.children.length === 1 ? [field, ...pathOf(field.children[0])] : [field];
}

const leavesOf = ({ children }: SchemaTree): number => children.reduce((sum, child) => sum + leavesOf(child), 0) || 1;

/** `numbers`, `text`, `vectors`, or what else a column holds. */
function contentsOf(field: SchemaTree): string {
  const path = pathOf(field);
  const { element, children } = path[path.length - 1];
  const logical = element.logical_type?.type ?? element.converted_type;
  const isNumber = !element.type?.endsWith('BYTE_ARRAY') || logical === 'DECIMAL' || logical === 'FLOAT16';
  const lists = path.filter(({ element }) => element.repetition_type === 'REPEATED').length;
  if (path.length > 1 || children.length > 0 || lists > 0) {
    const isList = path.length === 1 || (field.element.logical_type?.type ?? field.element.converted_type) === 'LIST';
    const isPlain = !/^(TIME|DATE)/.test(logical ?? '') && children.length === 0;
    return isList && lists === 1 && isNumber && isPlain ? 'vectors' : 'nested values';
  }
  if (isNumber) return 'numbers';
  const isText = logical ? /^(STRING|UTF8|ENUM|UUID)$/.test(logical) : element.type === 'BYTE_ARRAY';
  return isText ? 'text' : (logical ?? 'bytes');
}

const TIME_UNITS: Record<string, number> = { MILLIS: 1, MICROS: 2, NANOS: 3, TIME_MILLIS: 1, TIME_MICROS: 2 };

/** Parquet has no type for a duration or an ordered dictionary, so Arrow's writers add a note. */
function arrowNotes({ key_value_metadata: notes }: FileMetaData) {
  const schema = notes?.find(({ key }) => key === 'ARROW:schema')?.value;
  return schema ? notesIn(toByteArray(schema)) : undefined;
}

function timeUnit({ element }: SchemaTree): number | undefined {
  const { logical_type: logical, converted_type: converted } = element;
  return TIME_UNITS[logical?.type === 'TIME' ? logical.unit : String(converted)];
}

export async function* readParquet(opened: OpenFile, options: ReaderOptions): AsyncGenerator<Piece> {
  const file = await opened.seekable();
  const metadata = await parquetMetadataAsync(file);
  const root = parquetSchema(metadata);
  const allNames = root.children.map(({ element }) => element.name);
  const choice = chooseColumns(opened.name, allNames, options);
  const { chosen, names } = choice;
  const fields = chosen.map(({ position }) => root.children[position]);
  if (options.namesOnly) yield { names, columns: [] };
  refuseUnreadable(opened.name, choice, options, (j) =>
    contentsOf(root.children[j]).replace(/^(numbers|text|vectors)$/, ''),
  );
  const notes = arrowNotes(metadata);
  const noted = fields.map(({ element }) => notes?.get(element.name));
  const units = fields.map((field, j) => timeUnit(field) ?? noted[j]?.unit);
  const text = fields.map((field, j) => contentsOf(field) === 'text' || (chosen[j].asText && units[j] === undefined));
  const readers = fields.map((field, j) =>
    contentsOf(field) === 'vectors' ? new ListPages(opened.name) : new ColumnPages(opened.name, text[j]),
  );
  const take = (count: number): Piece => {
    const values = readers.map((reader, j) =>
      units[j] === undefined ? reader.take(count) : toTimes(reader.take(count), units[j], chosen[j].asText),
    );
    const orders = readers.flatMap((reader, j) =>
      noted[j]?.ordered && text[j] ? [[chosen[j].name, (reader as ColumnPages).dictionary as string[]] as const] : [],
    );
    return { names, columns: choice.complete(values), orders };
  };
  yield take(0);

  const compressors = parquetCodecs();
  const firstLeaves = [0];
  for (const [j, field] of root.children.entries()) firstLeaves.push(firstLeaves[j] + leavesOf(field));
  for (const group of metadata.row_groups) {
    const rows = Number(group.num_rows);
    if (rows === 0) continue;
    const chunks = chosen.map(({ position }) => group.columns[firstLeaves[position]]);
    await Promise.all(
      fields.map(async (field, j) => {
        const { meta_data: chunk, file_path: elsewhere } = chunks[j] ?? {};
        if (!chunk || elsewhere) throw badFile(opened.name, 'is encrypted, or keeps its columns in other files.');
        const isWhole = readers[j] instanceof ListPages || Number(chunk.num_values) === rows;
        if (!isWhole || chunk.path_in_schema[0] !== field.element.name) throw new Error('a row group is damaged');
        const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
        readers[j].open(await file.slice(start, start + Number(chunk.total_compressed_size)), {
          ...chunk,
          pathInSchema: chunk.path_in_schema,
          element: (pathOf(field).at(-1) as SchemaTree).element,
          schemaPath: [root, ...pathOf(field)],
          compressors,
          parsers: text[j] ? DEFAULT_PARSERS : TIMES_AS_NUMBERS,
        });
      }),
    );
    const step = rowsPerPiece(chunks.reduce((width, chunk) => width + Number(chunk.meta_data?.num_values) / rows, 0));
    for (let row = 0; row < rows; row += step) yield take(Math.min(step, rows - row));
  }
}
