type Chunks = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Safari cannot iterate a ReadableStream. */
function iteratorOf(chunks: Chunks): AsyncIterator<Uint8Array, unknown> {
  if (!(chunks instanceof ReadableStream)) return chunks[Symbol.asyncIterator]();
  const reader = chunks.getReader();
  return { next: () => reader.read(), return: () => reader.cancel().then(() => ({ done: true, value: undefined })) };
}

/** Hands out a stream's bytes in the sizes that a format asks for, however they arrive. */
export class ByteQueue {
  private readonly chunks: AsyncIterator<Uint8Array, unknown>;
  private ahead: Uint8Array[] = [];

  constructor(chunks: Chunks) {
    this.chunks = iteratorOf(chunks);
  }

  /** Up to `most` bytes, with no copy. Empty only at the end. */
  async some(most: number): Promise<Uint8Array> {
    let chunk = this.ahead.pop();
    while (!chunk?.length) {
      const { done, value } = await this.chunks.next();
      if (done) return new Uint8Array(0);
      if (!(value instanceof Uint8Array)) throw new Error('the stream must give bytes');
      chunk = value;
    }
    if (chunk.length > most) this.ahead.push(chunk.subarray(most));
    return chunk.subarray(0, most);
  }

  /** The next `count` bytes in a buffer of their own, or fewer at the end. */
  async take(count: number): Promise<Uint8Array<ArrayBuffer>> {
    const parts: Uint8Array[] = [];
    for (let left = count; left > 0; ) {
      const part = await this.some(left);
      if (part.length === 0) break;
      parts.push(part);
      left -= part.length;
    }
    return concatBytes(parts);
  }

  async peek(count: number): Promise<Uint8Array<ArrayBuffer>> {
    const bytes = await this.take(count);
    this.ahead.push(bytes);
    return bytes;
  }

  /** `magic` has one character for each byte. */
  async startsWith(magic: string): Promise<boolean> {
    return String.fromCharCode(...(await this.peek(magic.length))) === magic;
  }

  async close(): Promise<void> {
    this.ahead = [];
    await this.chunks.return?.();
  }
}
