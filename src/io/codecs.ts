// The package's own record of these compiles WebAssembly as soon as it is imported.
import type { Compressors } from 'hyparquet';
import {
  decompressBrotli,
  decompressGzip,
  decompressLz4,
  decompressLz4Raw,
  decompressSnappy,
  decompressZstd,
} from 'hyparquet-compressors';

/** Given somewhere to write, it needs no window of its own, which takes megabytes for each call. */
export const unzstd = (bytes: Uint8Array, size: number) => decompressZstd(bytes, new Uint8Array(size));

export const CODECS: Compressors = {
  BROTLI: decompressBrotli,
  GZIP: decompressGzip,
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
  SNAPPY: decompressSnappy,
  ZSTD: unzstd,
};
