// Files that are compressed as a whole, by gzip or Zstd.
import crc32 from 'crc-32';
import { Gunzip } from 'fflate';
import { hasNode, nodeModule } from '../../base/runtime.js';
import { ByteQueue, concatBytes } from './queue.js';
import { isZstd, unzstd } from './zstd.js';

/** Few enough that what one step unpacks to is at most some tens of megabytes. */
const GZIP_STEP = 1 << 15;
const TRAILER_BYTES = 8;

async function* inSteps(queue: ByteQueue): AsyncGenerator<Uint8Array> {
  for (let bytes = await queue.take(GZIP_STEP); bytes.length > 0; bytes = await queue.take(GZIP_STEP)) yield bytes;
}

/** A browser's DecompressionStream stops after one member. fflate reads them all, but leaves their checksums to us. */
export async function* gunzip(zipped: ByteQueue): AsyncGenerator<Uint8Array> {
  const parts: Uint8Array[] = [];
  let [sum, read, recent] = [0, 0, new Uint8Array(0)];
  const decoder = new Gunzip((part) => {
    sum = crc32.buf(part, sum);
    parts.push(part);
  });
  function endMember(end: number): void {
    const trailer = recent.length - (read - end) - TRAILER_BYTES;
    if (new DataView(recent.buffer).getInt32(trailer, true) !== sum) throw new Error('it fails its checksum');
    sum = 0;
  }
  decoder.onmember = endMember;
  for await (const bytes of inSteps(zipped)) {
    [read, recent] = [read + bytes.length, concatBytes([recent.subarray(-GZIP_STEP), bytes])];
    decoder.push(bytes);
    yield* parts.splice(0);
  }
  decoder.push(new Uint8Array(0), true);
  endMember(read);
  yield* parts;
}

/** Twice as fast, and on another thread. */
async function* gunzipInNode(zipped: ByteQueue): AsyncGenerator<Uint8Array> {
  const [{ pipeline }, { createGunzip }] = [await nodeModule('stream'), await nodeModule('zlib')];
  yield* pipeline(inSteps(zipped), createGunzip({ chunkSize: 1 << 18 }), () => {});
}

/** The queue itself, if it is not compressed. */
export async function unzipped(queue: ByteQueue, file: string): Promise<ByteQueue> {
  if (await queue.startsWith('\x1f\x8b')) return new ByteQueue((hasNode ? gunzipInNode : gunzip)(queue));
  return (await isZstd(queue)) ? new ByteQueue(unzstd(queue, file)) : queue;
}
