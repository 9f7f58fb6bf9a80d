// hyparquet-compressors' index compiles WebAssembly as soon as it is imported, so its parts are taken one by one.
import { decompress } from 'fzstd';
import type { Compressors } from 'hyparquet';
import { decompressBrotli } from 'hyparquet-compressors/src/brotli.js';
import { gunzip } from 'hyparquet-compressors/src/gzip.js';
import { decompressLz4, decompressLz4Raw } from 'hyparquet-compressors/src/lz4.js';
import { snappyUncompressor } from 'hysnappy';

/** Given somewhere to write, it needs no window of its own, which takes megabytes for each call. */
export const unzstd = (bytes: Uint8Array, size: number) => decompress(bytes, new Uint8Array(size));

/** For one file, so that Snappy's memory goes with it. */
export function parquetCodecs(): Compressors {
  let snappy: ReturnType<typeof snappyUncompressor> | undefined;
  return {
    BROTLI: decompressBrotli,
    GZIP: (bytes, size) => gunzip(bytes, new Uint8Array(size)),
    LZ4: decompressLz4,
    LZ4_RAW: decompressLz4Raw,
    SNAPPY(bytes, size) {
      snappy ??= snappyUncompressor();
      return snappy(bytes, size);
    },
    ZSTD: unzstd,
  };
}
