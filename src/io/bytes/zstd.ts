// A file of Zstd frames (RFC 8878). fzstd unpacks the blocks, but checks neither a frame's claims nor its checksum.
import { Decompress } from 'fzstd';
import xxhash from 'xxhash-wasm';
import { checkLimit } from '../limits.js';
import { type ByteQueue, concatBytes } from './queue.js';

const MAGIC = 0xfd2fb528;
/** Less its last four bits. pzstd starts with such a frame. */
const SKIPPABLE_MAGIC = 0x184d2a5;
const [SINGLE_SEGMENT, HAS_CHECKSUM] = [32, 4];
const REPEATED_BYTE = 1;
const LARGEST_BLOCK = 1 << 17;

const littleEndian = (bytes: Uint8Array) => bytes.reduceRight((value, byte) => value * 256 + byte, 0);
const isSkippable = (magic: number) => magic >>> 4 === SKIPPABLE_MAGIC;

export async function isZstd(queue: ByteQueue): Promise<boolean> {
  const magic = littleEndian(await queue.peek(4));
  return magic === MAGIC || isSkippable(magic);
}

async function exactly(queue: ByteQueue, count: number): Promise<Uint8Array> {
  const bytes = await queue.take(count);
  if (bytes.length < count) throw new Error('its end is missing');
  return bytes;
}

async function frameHeader(queue: ByteQueue) {
  const start = await exactly(queue, 5);
  if (littleEndian(start.subarray(0, 4)) !== MAGIC) throw new Error('a Zstd frame is damaged');
  const flags = start[4];
  const descriptor = await exactly(queue, flags & SINGLE_SEGMENT ? 0 : 1);
  const dictionary = await exactly(queue, [0, 1, 2, 4][flags & 3]);
  if (littleEndian(dictionary) !== 0) throw new Error('it was compressed with a Zstd dictionary, so unpack it first');
  const stated = await exactly(queue, [1 - descriptor.length, 2, 4, 8][flags >> 6]);
  const size = stated.length > 0 ? littleEndian(stated) + (stated.length === 2 ? 256 : 0) : undefined;
  const window = descriptor.length > 0 ? 2 ** (7 + (descriptor[0] >> 3)) * (8 + (descriptor[0] & 7)) : Number(size);
  return { bytes: concatBytes([start, descriptor, dictionary, stated]), size, window, isSummed: flags & HAS_CHECKSUM };
}

export async function* unzstd(zipped: ByteQueue, file: string): AsyncGenerator<Uint8Array> {
  const { create64 } = await xxhash();
  for (let magic = await zipped.peek(4); magic.length > 0; magic = await zipped.peek(4)) {
    if (isSkippable(littleEndian(magic))) {
      const length = littleEndian((await exactly(zipped, 8)).subarray(4));
      for (let left = length; left > 0; left -= LARGEST_BLOCK) await exactly(zipped, Math.min(left, LARGEST_BLOCK));
      continue;
    }
    const { bytes, size, window, isSummed } = await frameHeader(zipped);
    checkLimit(file, window, 'bytes in a Zstd window', ' Unpack it first.');
    const [hash, parts] = [create64(), [] as Uint8Array[]];
    let unpacked = 0;
    const decoder = new Decompress((part) => {
      hash.update(part);
      unpacked += part.length;
      parts.push(part);
    });
    decoder.push(bytes);
    for (let isLast = false; !isLast; ) {
      yield* parts.splice(0);
      const header = littleEndian(await zipped.peek(3));
      if (header >> 3 > LARGEST_BLOCK) throw new Error('a Zstd block is damaged');
      isLast = header % 2 === 1;
      decoder.push(await exactly(zipped, 3 + (((header >> 1) & 3) === REPEATED_BYTE ? 1 : header >> 3)));
    }
    const sum = await exactly(zipped, isSummed ? 4 : 0);
    decoder.push(sum, true);
    if (isSummed && littleEndian(sum) !== Number(hash.digest() & 0xffffffffn)) throw new Error('it fails its checksum');
    if (unpacked !== (size ?? unpacked)) throw new Error('a Zstd frame is damaged');
    yield* parts;
  }
}
