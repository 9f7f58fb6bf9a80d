// flechette decodes whole buffers. These cut Arrow IPC into buffers that each hold one record batch and all it needs.
import { afterLength, checkedMessage, checkSchema, DICTIONARY, FlatTable, SCHEMA } from './arrow-headers.js';
import { type ByteQueue, concatBytes } from './bytes/queue.js';
import type { RandomAccess } from './bytes/source.js';

/** A footer's entry for a message: its offset (8 bytes), its header's length (4, and 4 of padding), its body's (8). */
export const BLOCK_BYTES = 24;
const FILE_MAGIC = new TextEncoder().encode('ARROW1\0\0');

async function exactly(queue: ByteQueue, count: number): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = await queue.take(count);
  if (bytes.length !== count) throw new Error('it ends in the middle of a message');
  return bytes;
}

/** The stream format. The first frame has no rows. */
export async function* streamFrames(queue: ByteQueue): AsyncGenerator<Uint8Array[]> {
  let schema: Uint8Array | undefined;
  const dictionaries = new Map<number, Uint8Array[]>();
  while ((await queue.peek(1)).length > 0) {
    const prefix = new Int32Array((await exactly(queue, 8)).buffer);
    if (prefix[0] !== -1) throw new Error('a message does not start where it should');
    // Streams that are joined end to end each start with their schema.
    if (prefix[1] === 0) continue;
    const head = await exactly(queue, prefix[1]);
    const message = checkedMessage(head);
    const bytes = concatBytes([new Uint8Array(prefix.buffer), head, await exactly(queue, message.long(3))]);
    if (message.byte(1) === SCHEMA) {
      schema = bytes;
      dictionaries.clear();
      yield [schema];
    } else if (!schema) {
      throw new Error('it does not start with a schema');
    } else if (message.byte(1) === DICTIONARY) {
      const [id, isDelta] = [message.child(2)?.long(0) ?? 0, message.child(2)?.byte(2)];
      dictionaries.set(id, [...((isDelta && dictionaries.get(id)) || []), bytes]);
    } else {
      yield [schema, ...[...dictionaries.values()].flat(), bytes];
    }
  }
}

/** The file format. Each frame is a file of its own, whose footer lists the dictionaries and one batch, or at first none. */
export async function* fileFrames(file: RandomAccess): AsyncGenerator<Uint8Array> {
  const read = async (start: number, length: number) => new Uint8Array(await file.slice(start, start + length));
  const tail = await read(Math.max(file.byteLength - 10, 0), 10);
  if (String.fromCharCode(...tail.subarray(4)) !== 'ARROW1') throw new Error('its end is missing');
  const footerLength = new DataView(tail.buffer).getInt32(0, true);
  const footer = await read(file.byteLength - 10 - footerLength, footerLength);
  const view = new DataView(footer.buffer);
  const contents = new FlatTable(footer);
  checkSchema(contents.child(1));
  contents.children(4);
  const [dictionaries, batches] = [2, 3].map((field) => contents.entries(field, BLOCK_BYTES));
  const batchList = contents.child(3)?.start ?? 0;
  const messageAt = async (block: number) => {
    const length = view.getInt32(block + 8, true) + Number(view.getBigInt64(block + 16, true));
    const message = await read(Number(view.getBigInt64(block, true)), length);
    checkedMessage(afterLength(message));
    return message;
  };

  const parts = [FILE_MAGIC];
  let offset = FILE_MAGIC.length;
  for (const block of dictionaries) {
    const message = await messageAt(block);
    view.setBigInt64(block, BigInt(offset), true);
    parts.push(message);
    offset += message.length;
  }
  if (batchList) view.setUint32(batchList, 0, true);
  yield concatBytes([...parts, footer, tail]);
  for (const block of batches) {
    const message = await messageAt(block);
    view.setUint32(batchList, 1, true);
    view.setBigInt64(batches[0], BigInt(offset), true);
    yield concatBytes([...parts, message, footer, tail]);
  }
}
