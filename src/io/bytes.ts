// Paths, URLs, Blobs, buffers and streams, behind one way to read bytes in order or by position.
import { asyncBufferFromUrl } from 'hyparquet';
import { GramianError, showValue } from '../base/errors.js';
import { ByteQueue } from './byte-queue.js';

/** Bytes that can be read again. In Node, a string is a path unless it starts with a URL's scheme. */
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

interface Opened {
  readonly chunks: StreamSource;
  seekable?(): Promise<RandomAccess>;
  close?(): Promise<void>;
}

const CHUNK_BYTES = 1 << 16;
const SLICE_BYTES = 1 << 20;
const runtime = (globalThis as { process?: { versions?: { node?: string } } }).process;

export function isStream(source: unknown): source is StreamSource {
  return source instanceof ReadableStream || Symbol.asyncIterator in Object(source);
}

export function checkSource(source: unknown): void {
  const stored = [URL, Blob, ArrayBuffer, Uint8Array].some((kind) => source instanceof kind);
  if (stored || typeof source === 'string' || isStream(source)) return;
  const message = `The source is ${showValue(source)}. Pass a path, a URL, a File, bytes or a stream of bytes.`;
  throw new GramianError('SHAPE', message);
}

const isPath = (source: string | URL) =>
  Boolean(runtime?.versions?.node) && !/^(https?|blob|data):/i.test(String(source));

export function nameOf(source: Source): string {
  if (typeof source === 'string' || source instanceof URL) {
    // A URL's password and query are often secret, and messages end up in logs.
    return isPath(source) ? String(source) : String(source).replace(/(?<=\/\/)[^/]*@|[?#].*|(?<=^data:).*/gs, '');
  }
  const { name, path } = source as { name?: unknown; path?: unknown };
  if (typeof (name ?? path) === 'string') return (name ?? path) as string;
  return isStream(source) && 'fd' in source && source.fd === 0 ? 'standard input' : 'The input';
}

function bySlices(file: RandomAccess): Opened {
  async function* chunks() {
    const read = async (start: number, size: number) => file.slice(start, Math.min(start + size, file.byteLength));
    // The first is small, since it may serve only to show the format.
    yield new Uint8Array(await read(0, CHUNK_BYTES));
    let next: Promise<ArrayBuffer> | undefined;
    for (let start = CHUNK_BYTES; start < file.byteLength; start += SLICE_BYTES) {
      const current = await (next ?? read(start, SLICE_BYTES));
      // The disk works while this slice is parsed. A failure is met when the next is awaited, if it ever is.
      next = start + SLICE_BYTES < file.byteLength ? read(start + SLICE_BYTES, SLICE_BYTES) : undefined;
      next?.catch(() => {});
      yield new Uint8Array(current);
    }
  }
  return { chunks: chunks(), seekable: async () => file };
}

function ofBlob(blob: Blob): RandomAccess {
  return { byteLength: blob.size, slice: (start, end) => blob.slice(start, end).arrayBuffer() };
}

function ofBytes(bytes: Uint8Array): RandomAccess {
  // A Buffer's own slice makes no copy.
  return { byteLength: bytes.length, slice: (start, end) => new Uint8Array(bytes.subarray(start, end)).buffer };
}

async function openPath(path: string | URL): Promise<Opened> {
  // Not a literal, so that a bundle for browsers leaves it alone.
  const module = ['node', 'fs/promises'].join(':');
  const fs: typeof import('node:fs/promises') = await import(/* @vite-ignore */ /* webpackIgnore: true */ module);
  const location = /^file:/i.test(String(path)) ? new URL(path) : path;
  const stats = await fs.stat(location);
  if (!stats.isFile())
    throw new Error(stats.isDirectory() ? 'it is a folder, so name its files' : 'it is no file, so pass a stream');
  const handle = await fs.open(location);
  async function slice(start: number, end = stats.size) {
    const bytes = new Uint8Array(Math.min(end, stats.size) - start);
    for (let at = 0; at < bytes.length; ) {
      const { bytesRead } = await handle.read(bytes, at, Math.min(bytes.length - at, 1 << 30), start + at);
      if (bytesRead === 0) throw new Error('it shrank while it was being read');
      at += bytesRead;
    }
    return bytes.buffer;
  }
  return { ...bySlices({ byteLength: stats.size, slice }), close: () => handle.close() };
}

async function openUrl(url: string, signal?: AbortSignal): Promise<Opened> {
  const { ok, status, body, headers } = await fetch(url, { signal });
  if (!ok || !body) {
    await body?.cancel();
    throw new Error(`the server answered ${status}`);
  }
  const byteLength = Number(headers.get('content-length'));
  // Another origin's headers are hidden, so ranges are asked for wherever the length is known.
  if (!byteLength || headers.has('content-encoding') || /^(blob|data):/i.test(url)) return { chunks: body };
  return { chunks: body, seekable: () => asyncBufferFromUrl({ url, byteLength, requestInit: { signal } }) };
}

async function open(source: Source, signal?: AbortSignal): Promise<Opened> {
  if (isStream(source)) return { chunks: source };
  if (source instanceof Blob) return bySlices(ofBlob(source));
  if (source instanceof ArrayBuffer) return bySlices(ofBytes(new Uint8Array(source)));
  if (source instanceof Uint8Array) return bySlices(ofBytes(source));
  return isPath(source) ? openPath(source) : openUrl(String(source), signal);
}

function unzipped(zipped: ByteQueue): ByteQueue {
  const stream = new ReadableStream({
    async pull(controller) {
      const chunk = await zipped.some(CHUNK_BYTES);
      if (chunk.length > 0) controller.enqueue(chunk);
      else controller.close();
    },
  });
  return new ByteQueue(stream.pipeThrough(new DecompressionStream('gzip')));
}

export async function openFile(source: Source, signal?: AbortSignal): Promise<OpenFile> {
  const opened = await open(source, signal);
  const raw = new ByteQueue(opened.chunks);
  let queue = raw;
  async function close() {
    await Promise.allSettled([queue.close(), raw.close()]);
    await opened.close?.();
  }
  try {
    if (await raw.startsWith('\x1f\x8b')) queue = unzipped(raw);
  } catch (error) {
    await close();
    throw error;
  }
  async function seekable() {
    if (queue !== raw || !opened.seekable) return ofBytes(await queue.take(Number.POSITIVE_INFINITY));
    await raw.close();
    return opened.seekable();
  }
  return { name: nameOf(source), queue, seekable, close };
}
