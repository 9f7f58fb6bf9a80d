import { openPath } from './disk.js';
import { openUrl } from './http.js';
import { ByteQueue } from './queue.js';
import {
  isPath,
  isStream,
  nameOf,
  type Opened,
  type OpenFile,
  ofBytes,
  type RandomAccess,
  type Source,
} from './source.js';
import { unzipped } from './unzip.js';

const FIRST_SLICE_BYTES = 1 << 16;
const SLICE_BYTES = 1 << 20;

function bySlices(file: RandomAccess & Pick<Opened, 'close'>): Opened {
  async function* chunks() {
    const read = async (start: number, size: number) => file.slice(start, Math.min(start + size, file.byteLength));
    // The first is small, since it may serve only to show the format.
    yield new Uint8Array(await read(0, FIRST_SLICE_BYTES));
    let next: Promise<ArrayBuffer> | undefined;
    for (let start = FIRST_SLICE_BYTES; start < file.byteLength; start += SLICE_BYTES) {
      const current = await (next ?? read(start, SLICE_BYTES));
      // The disk works while this slice is parsed. A failure is met when the next is awaited, if it ever is.
      next = start + SLICE_BYTES < file.byteLength ? read(start + SLICE_BYTES, SLICE_BYTES) : undefined;
      next?.catch(() => {});
      yield new Uint8Array(current);
    }
  }
  return { chunks: chunks(), seekable: async () => file, close: file.close };
}

function ofBlob(blob: Blob): RandomAccess {
  return { byteLength: blob.size, slice: (start, end) => blob.slice(start, end).arrayBuffer() };
}

async function open(source: Source, signal?: AbortSignal): Promise<Opened> {
  if (isStream(source)) return { chunks: source };
  if (source instanceof Blob) return bySlices(ofBlob(source));
  if (source instanceof ArrayBuffer) return bySlices(ofBytes(new Uint8Array(source)));
  if (source instanceof Uint8Array) return bySlices(ofBytes(source));
  return isPath(source) ? bySlices(await openPath(source)) : openUrl(String(source), signal);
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
    queue = await unzipped(raw, nameOf(source));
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
