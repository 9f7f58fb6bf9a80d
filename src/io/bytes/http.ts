// URLs, whole or by ranges. A page sees few headers of another origin: Content-Length and Last-Modified, unless told.
import pLimit from 'p-limit';
import { type Opened, ofBytes, type RandomAccess } from './source.js';

const RETRY_DELAYS_MS = [100, 400, 1600];
const MOST_IN_FLIGHT = 6;
/** The end of a file has its footer, and is fetched first. */
const TAIL_BYTES = 1 << 19;
/** Fetching a gap this small costs less than another request. */
const WIDEST_GAP = 1 << 16;
const LONGEST_MERGED = 1 << 24;

async function fetchRetrying(url: string, init: RequestInit): Promise<Response> {
  for (let attempt = 0; ; attempt++) {
    const response = await fetch(url, init);
    const { ok, status, body } = response;
    if (ok) return response;
    await body?.cancel();
    const delay = RETRY_DELAYS_MS[attempt];
    if (!delay || (status < 500 && status !== 429)) throw new Error(`the server answered ${status}`);
    await new Promise((resume) => setTimeout(resume, delay));
  }
}

/** A server may mark a tag as weak, or add to it, in the responses that it compresses. */
function versionOf({ headers }: Response): string {
  const tag = headers.get('etag')?.replace(/^W\/|-(gzip|br|zstd)(?="$)/g, '');
  return [tag, headers.get('last-modified'), headers.get('content-range')?.split('/')[1]].join();
}

interface Wanted {
  readonly start: number;
  readonly end: number;
  resolve(bytes: Promise<ArrayBuffer>): void;
}

/** Ranges that are asked for together, and lie close, are fetched as one. */
function merging(read: (start: number, end: number) => Promise<ArrayBuffer>) {
  let waiting: Wanted[] = [];
  function send() {
    const wanted = waiting.sort((a, b) => a.start - b.start);
    waiting = [];
    for (let first = 0, next = 0; first < wanted.length; first = next) {
      const { start } = wanted[first];
      let { end } = wanted[next++];
      while (wanted[next]?.start <= end + WIDEST_GAP && wanted[next].end - start <= LONGEST_MERGED)
        end = Math.max(end, wanted[next++].end);
      const bytes = read(start, end);
      for (const part of wanted.slice(first, next))
        part.resolve(bytes.then((whole) => whole.slice(part.start - start, part.end - start)));
    }
  }
  return (start: number, end: number) =>
    new Promise<ArrayBuffer>((resolve) => {
      if (waiting.push({ start, end, resolve }) === 1) queueMicrotask(send);
    });
}

/** `leastLength` may be that of a compressed response, so the true length is found by reading to the end. */
async function byRanges(url: string, leastLength: number, signal?: AbortSignal): Promise<RandomAccess> {
  const get = (range: string) => fetchRetrying(url, { signal, headers: { range: `bytes=${range}` } });
  const tailStart = Math.max(leastLength - TAIL_BYTES, 0);
  const first = await get(`${tailStart}-`);
  const tail = await first.arrayBuffer();
  if (first.status !== 206) return ofBytes(new Uint8Array(tail));
  const byteLength = Number(first.headers.get('content-range')?.split('/')[1]) || tailStart + tail.byteLength;
  const limit = pLimit(MOST_IN_FLIGHT);
  const read = merging((start, end) =>
    limit(async () => {
      const response = await get(`${start}-${end - 1}`);
      const bytes = await response.arrayBuffer();
      if (versionOf(response) !== versionOf(first)) throw new Error('it changed while it was being read');
      if (bytes.byteLength !== end - start) throw new Error('the server sent other bytes than it was asked for');
      return bytes;
    }),
  );
  function slice(start: number, end = byteLength) {
    const [from, to] = [start - tailStart, Math.min(end, byteLength) - tailStart];
    return from >= 0 && to <= tail.byteLength ? tail.slice(from, to) : read(start, Math.min(end, byteLength));
  }
  return { byteLength, slice };
}

export async function openUrl(url: string, signal?: AbortSignal): Promise<Opened> {
  const { body, headers } = await fetchRetrying(url, { signal });
  if (!body) throw new Error('the server sent nothing');
  const length = Number(headers.get('content-length'));
  // With nothing to tell one version of a file from the next, only a single response is sure to be of one.
  const hasVersion = headers.has('etag') || headers.has('last-modified');
  const ranged = hasVersion && length > TAIL_BYTES && !headers.has('content-encoding');
  return { chunks: body, seekable: ranged ? () => byRanges(url, length, signal) : undefined };
}
