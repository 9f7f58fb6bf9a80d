// Arrow IPC, as a stream or a file (Feather 2), decoded by flechette a record batch at a time.
import {
  type Batch,
  type Column,
  CompressionType,
  type DataType,
  getCompressionCodec,
  setCompressionCodec,
  type Table,
  Type,
  tableFromIPC,
} from '@uwdata/flechette';
import { fileFrames, streamFrames } from './arrow-frames.js';
import { afterLength, checkedMessage } from './arrow-headers.js';
import type { OpenFile } from './bytes.js';
import { unlz4, unzstd } from './codecs.js';
import {
  type ColumnValues,
  chooseColumns,
  notNumbers,
  type Piece,
  type ReaderOptions,
  toFloats,
  toMilliseconds,
  toTexts,
} from './piece.js';

const TEXTS: number[] = [Type.Utf8, Type.LargeUtf8, Type.Utf8View];
const DATES: number[] = [Type.Date, Type.Timestamp];
const NUMBERS: number[] = [
  ...DATES,
  Type.Int,
  Type.Float,
  Type.Decimal,
  Type.Bool,
  Type.Time,
  Type.Duration,
  Type.Null,
];

const isReadable = (type: number) => TEXTS.includes(type) || NUMBERS.includes(type);

/** flechette keeps one codec for the whole program, so the program's own is left in place. */
function registerCodecs(): void {
  const decoders = [
    [CompressionType.LZ4_FRAME, unlz4],
    [CompressionType.ZSTD, unzstd],
  ] as const;
  // Arrow lets a writer store any buffer as it is, which flechette does when encoding gains nothing.
  for (const [type, decode] of decoders) {
    if (!getCompressionCodec(type)) setCompressionCodec(type, { decode, encode: (bytes) => bytes });
  }
}

function valueType(type: DataType): DataType {
  if (type.typeId === Type.Dictionary) return valueType(type.dictionary);
  return type.typeId === Type.RunEndEncoded ? valueType(type.children[1].type) : type;
}

/** The unit of a duration or a time of day, for `toMilliseconds`. */
function timeUnitOf(stored: DataType): number | undefined {
  const type = valueType(stored);
  return type.typeId === Type.Time || type.typeId === Type.Duration ? type.unit : undefined;
}

/** The same for each column of a schema message. */
export function timeUnitsOf(schema: Uint8Array): Map<string, number | undefined> {
  checkedMessage(afterLength(schema));
  return new Map(tableFromIPC(schema).schema.fields.map(({ name, type }) => [name, timeUnitOf(type)]));
}

/** flechette trusts a batch's stated length, and would make up whatever values its buffers lack. */
function checkLengths({ children, numRows }: Table): void {
  const fits = ({ length, type, offsets, values }: Batch<unknown>) =>
    !(isReadable(type.typeId) || type.typeId === Type.Dictionary) ||
    type.typeId === Type.Null ||
    length <= (offsets ?? values).length * (type.typeId === Type.Bool ? 8 : 1);
  if (!children.every(({ length, data }) => length === numRows && data.every(fits)))
    throw new Error('a batch is damaged');
}

function valuesOf(file: string, name: string, column: Column<unknown>, asText: boolean): ColumnValues {
  const type = valueType(column.type).typeId;
  if (!isReadable(type)) {
    throw notNumbers(file, name, `values of type ${Object.entries(Type).find(([, id]) => id === type)?.[0]}`);
  }
  const cells = column.toArray();
  const unit = timeUnitOf(column.type);
  if (!asText && unit !== undefined) return toMilliseconds(toFloats(cells), unit);
  if (!asText && !TEXTS.includes(type)) return cells instanceof Float64Array ? cells : toFloats(cells);
  return toTexts(
    DATES.includes(type) ? Array.from(cells, (ms) => (ms === null ? null : new Date(ms as number))) : cells,
  );
}

export async function* readArrow(file: OpenFile, options: ReaderOptions): AsyncGenerator<Piece> {
  registerCodecs();
  const frames = (await file.queue.startsWith('ARROW1')) ? fileFrames(await file.seekable()) : streamFrames(file.queue);
  for await (const frame of frames) {
    const table = tableFromIPC(frame, { useBigInt: true });
    checkLengths(table);
    const chosen = chooseColumns(file.name, table.names as string[], options);
    const names = chosen.map(({ name }) => name);
    if (options.namesOnly) yield { names, columns: [] };
    const columns = chosen.map(({ position, name, asText }) =>
      valuesOf(file.name, name, table.getChildAt(position), asText),
    );
    yield { names, columns };
  }
}
