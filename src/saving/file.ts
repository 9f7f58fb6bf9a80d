// The envelope of a saved file: its format, version, kind and checksum.
import crc32 from 'crc-32';
import { GramianError, showValue } from '../errors.js';
import { decode, encode, isRecord } from './encoding.js';

const FORMAT = 'gramian';
const VERSION = 1;
/** Far deeper than any result nests, and far short of overflowing the stack. */
const MAX_DEPTH = 100;

export function badFile(problem: string, cause?: unknown): GramianError {
  return new GramianError('BAD_FILE', `load: ${problem}`, cause ? { cause } : undefined);
}

/** RFC 8785's form of the JSON, which is the same however a tool has spaced, escaped or ordered it. */
function canonical(json: unknown, depth = 0): string {
  if (depth > MAX_DEPTH) throw badFile(`the file is damaged: it nests over ${MAX_DEPTH} levels deep.`);
  if (Array.isArray(json)) return `[${json.map((item) => canonical(item, depth + 1))}]`;
  if (!isRecord(json)) return JSON.stringify(json);
  const keys = Object.keys(json).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(json[key], depth + 1)}`)}}`;
}

function checksumOf(contents: object): string {
  const sum = crc32.buf(new TextEncoder().encode(canonical(contents)));
  return (sum >>> 0).toString(16).padStart(8, '0');
}

export function toText(kind: string, data: unknown): string {
  const header = { format: FORMAT, version: VERSION, kind };
  const value = encode(data);
  const text = JSON.stringify({ ...header, crc32: checksumOf({ ...header, value }), value });
  // ASCII survives an editor that saves in a legacy code page.
  return `${text.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}\n`;
}

export function parseText(text: string): unknown {
  const trimmed = text.trim();
  if (!trimmed) throw badFile('the file is empty.');
  try {
    return JSON.parse(trimmed);
  } catch (cause) {
    if (trimmed[0] === '{') throw badFile(`the file is cut short or damaged: ${(cause as Error).message}.`, cause);
    throw badFile(`it needs the text that save() wrote, in UTF-8, but this begins ${showValue(trimmed)}.`, cause);
  }
}

export function openEnvelope(json: unknown): { kind: unknown; data: unknown } {
  if (!isRecord(json) || json.format !== FORMAT) {
    throw badFile(`this is not a file that save() wrote: it has no "format": "${FORMAT}". JSON.stringify cannot stand in for save.`);
  }
  const { crc32: checksum, ...contents } = json;
  const { version, kind, value } = contents;
  if (typeof version === 'number' && version > VERSION) {
    throw badFile(`the file has format version ${version}, and this gramian reads up to ${VERSION}. Update gramian.`);
  }
  if (version !== VERSION) throw badFile(`the file is damaged: its version is ${showValue(version)}.`);
  if (checksum !== checksumOf(contents)) {
    throw badFile('the file was edited or damaged after it was saved: its checksum does not match. Save it again.');
  }
  return { kind, data: decode(value) };
}
