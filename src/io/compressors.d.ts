// The package has types for its index only.
declare module 'hyparquet-compressors/src/*' {
  export { decompressBrotli, decompressLz4, decompressLz4Raw, gunzip } from 'hyparquet-compressors';
}
