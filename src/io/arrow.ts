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
import { arrowColumn, timeUnitOf } from '../rows/arrow.js';
import { fileFrames, streamFrames } from './arrow-frames.js';
import { afterLength, checkedMessage } from './arrow-headers.js';
import type { OpenFile } from './bytes/source.js';
import { chooseColumns, refuseUnreadable } from './choose.js';
import { unlz4, unzstd } from './codecs.js';
import { checkLimit } from './limits.js';
import { type ColumnValues, type Piece, type ReaderOptions, toFloats, toTexts, toTimes, toVectors } from './piece.js';

const TEXTS: number[] = [Type.Utf8, Type.LargeUtf8, Type.Utf8View];
const DATES: number[] = [Type.Date, Type.Timestamp];
const ENTRIES: number[] = [Type.Int, Type.Float, Type.Decimal, Type.Bool];
const NUMBERS: number[] = [...DATES, ...ENTRIES, Type.Time, Type.Duration, Type.Null];

const isReadable = (type: number) => TEXTS.includes(type) || NUMBERS.includes(type);

/** flechette keeps one codec for the whole program, so the program's own is left in place. */
function registerCodecs(): void {
  const decoders = [
    [CompressionType.LZ4_FRAME, unlz4],
    [CompressionType.ZSTD, unzstd],
  ] as const;
  // Arrow lets a writer store any buffer as it is, which flechette does when encoding gains nothing.
  for (const [type, unpack] of decoders) {
    const decode = (bytes: Uint8Array, size: number) => {
      checkLimit('An Arrow table', size, 'bytes in a compressed block');
      return unpack(bytes, size);
    };
    if (!getCompressionCodec(type)) setCompressionCodec(type, { decode, encode: (bytes) => bytes });
  }
}

function valueType(type: DataType): DataType {
  if (type.typeId === Type.Dictionary) return valueType(type.dictionary);
  return type.typeId === Type.RunEndEncoded ? valueType(type.children[1].type) : type;
}

/** What a schema message says of each column that Parquet's own types do not. */
export function notesIn(schema: Uint8Array): Map<string, { unit?: number; ordered: boolean }> {
  checkedMessage(afterLength(schema));
  const noteOn = (type: DataType) => ({
    unit: timeUnitOf(valueType(type)),
    ordered: type.typeId === Type.Dictionary && type.ordered,
  });
  return new Map(tableFromIPC(schema).schema.fields.map(({ name, type }) => [name, noteOn(type)]));
}

/** flechette trusts a batch's stated length, and would make up whatever values its buffers lack. */
function checkLengths({ children, numRows }: Table): void {
  const fits = ({ length, type, offsets, values, children }: Batch<unknown>): boolean =>
    holdsVectors(type)
      ? length <= (offsets ?? children[0]).length && fits(children[0])
      : !(isReadable(type.typeId) || type.typeId === Type.Dictionary) ||
        type.typeId === Type.Null ||
        length <= (offsets ?? values).length * (type.typeId === Type.Bool ? 8 : 1);
  if (!children.every(({ length, data }) => length === numRows && data.every(fits)))
    throw new Error('a batch is damaged');
}

function holdsVectors(type: DataType): boolean {
  const isList = type.typeId === Type.List || type.typeId === Type.LargeList || type.typeId === Type.FixedSizeList;
  return isList && ENTRIES.includes(type.children[0].type.typeId);
}

function unreadableKind(stored: DataType): string | undefined {
  if (holdsVectors(stored)) return undefined;
  const type = valueType(stored).typeId;
  return isReadable(type) ? undefined : `values of type ${Object.entries(Type).find(([, id]) => id === type)?.[0]}`;
}

function valuesOf(column: Column<unknown>, asText: boolean): ColumnValues {
  const type = valueType(column.type).typeId;
  const cells = column.toArray();
  if (holdsVectors(column.type)) return toVectors(cells);
  const unit = timeUnitOf(valueType(column.type));
  if (unit !== undefined) return toTimes(cells, unit, asText);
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
    checkLimit(file.name, table.numRows, 'rows in a batch');
    const choice = chooseColumns(file.name, table.names as string[], options);
    const { chosen, names } = choice;
    if (options.namesOnly) yield { names, columns: [] };
    refuseUnreadable(file.name, choice, options, (position) => unreadableKind(table.getChildAt(position).type));
    const values = chosen.map(({ position, asText }) => valuesOf(table.getChildAt(position), asText));
    const dictionaries = chosen.filter(({ position }) => table.getChildAt(position).type.typeId === Type.Dictionary);
    const orders = dictionaries.map(
      ({ position, name }) => [name, arrowColumn(table.getChildAt(position) as never).order] as const,
    );
    yield { names, columns: choice.complete(values), orders };
  }
}
