// Paths, URLs, Blobs, buffers and streams, behind one way to read bytes in order or by position.
import { GramianError, showValue } from '../../base/errors.js';
import { hasNode } from '../../base/runtime.js';
import type { ByteQueue } from './queue.js';

/** Bytes that can be read again. In Node, a string is the path of a file or a folder, unless it starts as a URL does. */
export type StoredSource = string | URL | Blob | ArrayBuffer | Uint8Array;
/** Bytes that can be read once, such as standard input. */
export type StreamSource = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;
export type Source = StoredSource | StreamSource;

export interface RandomAccess {
  readonly byteLength: number;
  slice(start: number, end?: number): ArrayBuffer | Promise<ArrayBuffer>;
}

export interface OpenFile {
  readonly name: string;
  /** The bytes in order, unzipped. */
  readonly queue: ByteQueue;
  /** The same bytes by position, in place of `queue`. A stream is held in memory for this. */
  seekable(): Promise<RandomAccess>;
  close(): Promise<void>;
}

/** A source's bytes as it stores them. */
export interface Opened {
  readonly chunks: StreamSource;
  /** Takes the place of `chunks`. */
  seekable?(): Promise<RandomAccess>;
  close?(): Promise<void>;
}

export function isStream(source: unknown): source is StreamSource {
  return source instanceof ReadableStream || Symbol.asyncIterator in Object(source);
}

export function checkSource(source: unknown): void {
  const stored = [URL, Blob, ArrayBuffer, Uint8Array].some((kind) => source instanceof kind);
  if (stored || typeof source === 'string' || isStream(source)) return;
  const message = `The source is ${showValue(source)}. Pass a path, a URL, a File, bytes or a stream of bytes.`;
  throw new GramianError('SHAPE', message);
}

export const isAddress = (source: Source): source is string | URL =>
  typeof source === 'string' || source instanceof URL;

export const isPath = (source: string | URL) => hasNode && !/^(https?|blob|data):/i.test(String(source));

export function nameOf(source: Source): string {
  if (isAddress(source)) {
    // A URL's password and query are often secret, and messages end up in logs.
    return isPath(source) ? String(source) : String(source).replace(/(?<=\/\/)[^/]*@|[?#].*|(?<=^data:).*/gs, '');
  }
  const { webkitRelativePath, name, path } = source as { webkitRelativePath?: string; name?: unknown; path?: unknown };
  const own = webkitRelativePath || (name ?? path);
  if (typeof own === 'string') return own;
  return isStream(source) && 'fd' in source && source.fd === 0 ? 'standard input' : 'The input';
}

export function ofBytes(bytes: Uint8Array): RandomAccess {
  // A Buffer's own slice makes no copy.
  return { byteLength: bytes.length, slice: (start, end) => new Uint8Array(bytes.subarray(start, end)).buffer };
}
