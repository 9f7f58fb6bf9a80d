// hyparquet-compressors' index compiles WebAssembly as soon as it is imported, so its parts are taken one by one.
import { decompress } from 'fzstd';
import type { Compressors } from 'hyparquet';
import { decompressBrotli } from 'hyparquet-compressors/src/brotli.js';
import { gunzip } from 'hyparquet-compressors/src/gzip.js';
import { decompressLz4, decompressLz4Raw } from 'hyparquet-compressors/src/lz4.js';
import { snappyUncompressor } from 'hysnappy';
import lz4 from 'lz4js';
import { isWorkerd } from '../base/runtime.js';
import { orRefuse } from '../simd/refusal.js';

/** Given somewhere to write, it needs no window of its own, which takes megabytes for each call. */
export const unzstd = (bytes: Uint8Array, size: number) => decompress(bytes, new Uint8Array(size));

const LZ4_MAGIC = 0x184d2204;
const [HAS_BLOCK_CHECKSUMS, HAS_SIZE, STORED] = [16, 8, 2 ** 31];

/** lz4js's own reader of frames looks for a block's checksum before the block, and so garbles what Polars writes. */
export function unlz4(bytes: Uint8Array, size: number): Uint8Array {
  const [view, whole] = [new DataView(bytes.buffer, bytes.byteOffset, bytes.length), new Uint8Array(size)];
  if (view.getUint32(0, true) !== LZ4_MAGIC) throw new Error('an LZ4 frame is damaged');
  let [at, filled] = [bytes[4] & HAS_SIZE ? 15 : 7, 0];
  for (let word = view.getUint32(at, true); word !== 0; word = view.getUint32(at, true)) {
    const [start, length] = [at + 4, word % STORED];
    at = start + length + (bytes[4] & HAS_BLOCK_CHECKSUMS ? 4 : 0);
    if (at > bytes.length) break;
    if (word >= STORED) whole.set(bytes.subarray(start, start + length), filled);
    filled = word >= STORED ? filled + length : lz4.decompressBlock(bytes, whole, start, length, filled);
  }
  if (filled !== size) throw new Error('an LZ4 frame is damaged');
  return whole;
}

/** For one file, so that Snappy's memory goes with it. */
export function parquetCodecs(): Compressors {
  let snappy: ReturnType<typeof snappyUncompressor> | undefined;
  const unsnappy = (bytes: Uint8Array, size: number) => {
    snappy ??= orRefuse(snappyUncompressor);
    return snappy(bytes, size);
  };
  // The LZ4 decoders fail on the one byte that packs an empty page, such as the dictionary of a column with no values.
  const unlessEmpty = (unpack: typeof decompressLz4) => (bytes: Uint8Array, size: number) =>
    size === 0 ? new Uint8Array(0) : unpack(bytes, size);
  return {
    BROTLI: decompressBrotli,
    GZIP: (bytes, size) => gunzip(bytes, new Uint8Array(size)),
    LZ4: unlessEmpty(decompressLz4),
    LZ4_RAW: unlessEmpty(decompressLz4Raw),
    // Given none, hyparquet uses its slower one in JavaScript.
    SNAPPY: isWorkerd ? undefined : unsnappy,
    ZSTD: unzstd,
  };
}
