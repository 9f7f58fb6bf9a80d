// The kinds of stream, behind one way to read them.
import { GramianError, showValue } from '../base/errors.js';
import { isList } from './table.js';

/** One reading of a stream. */
export interface OpenStream {
  next(): Promise<IteratorResult<unknown>> | IteratorResult<unknown>;
  /** Tells the source to stop. It does not wait, since the source may be stuck. */
  close(): void;
}

/** Which columns a call reads, if it knows, and which of them are categories. */
export interface WantedColumns {
  readonly columns?: readonly string[];
  readonly categories?: readonly string[];
  /** The names that it will look for, even if it reads every column. */
  readonly spellings?: readonly string[];
}

/** A source with a `select` method, such as a file, is told which columns it need not decode. */
export async function openStream(given: unknown, wanted: WantedColumns): Promise<OpenStream> {
  const { select } = Object(given);
  const batches = typeof select === 'function' ? select.call(given, wanted) : given;
  const source = Object(typeof batches === 'function' ? await batches() : batches);
  const quietly = (stop: () => unknown) => () => void (async () => stop())().catch(() => {});
  // Safari cannot iterate a ReadableStream, and only a reader can cancel a read that is under way.
  if (typeof source.getReader === 'function') {
    if (source.locked) throw new GramianError('STREAM', 'The stream is locked: it is being read, or has been.');
    const reader = source.getReader();
    return { next: () => reader.read(), close: quietly(() => reader.cancel()) };
  }
  const iterator = (source[Symbol.asyncIterator] ?? source[Symbol.iterator])?.call(source);
  if (!iterator) {
    const found =
      typeof batches === 'function' ? `The function returned ${showValue(source)}` : `batches is ${showValue(batches)}`;
    throw new GramianError('STREAM', `${found}, which is not an iterable or a ReadableStream of batches.`);
  }
  // The iterator of a Node stream does not return until a read that is under way has ended.
  const stop = () => (typeof source.pipe === 'function' && source.destroy ? source.destroy() : iterator.return?.());
  return { next: () => iterator.next(), close: quietly(stop) };
}

const BATCH_FIELDS = ['x', 'y', 'weights'];

/**
 * A batch is `{ x, y, weights }`, or else it is all x. A record of columns that happen to have those names is taken
 * for a table if the call picks columns by name, or if it has a y that the call has no use for.
 */
export function partsOf(
  batch: unknown,
  byName: boolean,
  takesY = true,
): { x: unknown; y?: unknown; weights?: unknown } {
  if (typeof batch !== 'object' || batch === null || !('x' in batch)) return { x: batch };
  for (const field in batch) if (!BATCH_FIELDS.includes(field)) return { x: batch };
  const { x } = batch;
  const isColumn = isList(x) && (typeof x[0] !== 'object' || x[0] === null || x[0] instanceof Date);
  return isColumn && (byName || (!takesY && 'y' in batch)) ? { x: batch } : batch;
}

/** Those who wait on a signal share one listener, since Node warns of a leak at the eleventh. */
const waiters = new WeakMap<AbortSignal, Set<(reason: unknown) => void>>();

function rejectWaiters(this: AbortSignal): void {
  for (const reject of waiters.get(this) ?? []) reject(this.reason);
}

/** Settles as `work` does, or rejects as soon as the signal fires. */
export function orAbort<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const waiting = waiters.get(signal) ?? new Set();
    waiters.set(signal, waiting.add(reject));
    signal.addEventListener('abort', rejectWaiters);
    if (signal.aborted) reject(signal.reason);
    work.then(resolve, reject).finally(() => {
      waiting.delete(reject);
      if (waiting.size === 0) signal.removeEventListener('abort', rejectWaiters);
    });
  });
}
