// The envelope of a saved file: its format, version, kind and checksum.
import crc32 from 'crc-32';
import { canonicalJson } from '../base/canonical-json.js';
import { GramianError, showValue } from '../base/errors.js';
import { decode, encode, isRecord } from './encoding.js';

const FORMAT = 'gramian';
const VERSION = 1;

export function badFile(problem: string, cause?: unknown): GramianError {
  return new GramianError('BAD_FILE', `load: ${problem}`, cause ? { cause } : undefined);
}

/** It covers the values and not their text, so an editor may indent, escape and order them as it likes. */
function checksumOf(contents: object): string {
  const sum = crc32.buf(new TextEncoder().encode(canonicalJson(contents)));
  return (sum >>> 0).toString(16).padStart(8, '0');
}

function hasChecksum(contents: object, checksum: unknown): boolean {
  try {
    return checksum === checksumOf(contents);
  } catch (cause) {
    throw badFile('the file is damaged: it nests too deeply.', cause);
  }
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
    throw badFile(
      `this is not a file that save() wrote: it has no "format": "${FORMAT}". JSON.stringify cannot stand in for save.`,
    );
  }
  const { crc32: checksum, ...contents } = json;
  const { version, kind, value } = contents;
  if (typeof version === 'number' && version > VERSION) {
    throw badFile(`the file has format version ${version}, and this gramian reads up to ${VERSION}. Update gramian.`);
  }
  if (version !== VERSION) throw badFile(`the file is damaged: its version is ${showValue(version)}.`);
  if (!hasChecksum(contents, checksum)) {
    throw badFile('the file was edited or damaged after it was saved: its checksum does not match. Save it again.');
  }
  return { kind, data: decode(value) };
}
