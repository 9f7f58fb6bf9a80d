// Rows of results as Arrow IPC. flechette encodes whole tables, so each batch is cut out of a stream of its own.
import { columnFromArray, float64, tableFromColumns, tableToIPC, utf8 } from '@uwdata/flechette';
import { BLOCK_BYTES } from '../io/arrow-frames.js';
import { FlatTable } from '../io/arrow-headers.js';
import { concatBytes } from '../io/bytes/queue.js';
import type { Encoder, Heading, Rows } from './results.js';

/** A message starts with a marker and its header's length. One of no length ends a stream. */
const PREFIX_BYTES = 8;
const FILE_MAGIC = new TextEncoder().encode('ARROW1\0\0');
/** The footer's length, and ARROW1. */
const TAIL_BYTES = 10;

const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const headerLength = (message: Uint8Array) => PREFIX_BYTES + viewOf(message).getInt32(4, true);

export function arrowEncoder(heading: Heading, format: 'file' | 'stream'): Encoder {
  function encoded({ texts, numbers: { data, rows, cols } }: Rows, as: typeof format, maxBatchRows?: number) {
    const numbersOf = (j: number) => {
      const values = new Float64Array(rows).map((_, row) => data[row * cols + j]);
      return values.some(Number.isNaN) ? Array.from(values, (value) => (Number.isNaN(value) ? null : value)) : values;
    };
    const columns = [
      ...heading.texts.map(
        (name, j) => [name, columnFromArray(texts[j] as string[], utf8(), { maxBatchRows })] as const,
      ),
      ...heading.numbers.map((name, j) => [name, columnFromArray(numbersOf(j), float64(), { maxBatchRows })] as const),
    ];
    return tableToIPC(tableFromColumns(columns as never), { format: as }) as Uint8Array;
  }
  function filler(rows: number): Rows {
    const cols = heading.numbers.length;
    return {
      texts: heading.texts.map(() => Array(rows).fill('')),
      numbers: { data: new Float64Array(rows * cols), rows, cols },
    };
  }

  const sample = encoded(filler(1), 'stream');
  const [schema, end] = [sample.subarray(0, headerLength(sample)), sample.subarray(-PREFIX_BYTES)];
  const start = format === 'file' ? concatBytes([FILE_MAGIC, schema]) : schema;
  const blocks: { header: number; length: number }[] = [];

  /** That of a table with as many batches, with the places of the real ones written in. */
  function footer(): Uint8Array {
    const standIn = encoded(filler(blocks.length), 'file', 1);
    const bytes = standIn.slice(-TAIL_BYTES - viewOf(standIn).getInt32(standIn.length - TAIL_BYTES, true));
    const view = viewOf(bytes);
    let offset = start.length;
    for (const [index, entry] of new FlatTable(bytes).entries(3, BLOCK_BYTES).entries()) {
      const { header, length } = blocks[index];
      view.setBigInt64(entry, BigInt(offset), true);
      view.setInt32(entry + 8, header, true);
      view.setBigInt64(entry + 16, BigInt(length - header), true);
      offset += length;
    }
    return bytes;
  }

  return {
    start: () => start,
    encode(rows) {
      if (rows.numbers.rows === 0) return '';
      const message = encoded(rows, 'stream').subarray(schema.length, -PREFIX_BYTES);
      blocks.push({ header: headerLength(message), length: message.length });
      return message;
    },
    end: () => (format === 'file' ? concatBytes([end, footer()]) : end),
  };
}
