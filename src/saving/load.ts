import { showValue } from '../base/errors.js';
import { aFunction, checkOptions, oneOf, type Rules } from '../rows/options.js';
import { isRecord } from './encoding.js';
import { badFile, openEnvelope, parseText } from './file.js';
import { type Functions, faultIn } from './kind.js';
import { KIND_NAMES, KINDS, kindOf, type Saved, type SavedKind } from './kinds.js';

export interface LoadOptions<Name extends SavedKind = SavedKind> {
  /** What the file must hold. It also narrows the type of the result. */
  kind?: Name;
  /** The function of each `custom` basis, by its name. A file cannot hold code, and predicting needs it. */
  functions?: Functions;
}

const rules: Rules<LoadOptions> = {
  kind: oneOf(...KIND_NAMES),
  functions: [
    'an object of functions, by name',
    (value) => isRecord(value) && Object.values(value).every(aFunction[1]),
  ],
};

function contentsOf(source: unknown): { kind: unknown; data: unknown } {
  if (typeof source === 'string') return openEnvelope(parseText(source));
  if (source instanceof ArrayBuffer) return contentsOf(new Uint8Array(source));
  // Windows PowerShell writes what it redirects in UTF-16, after this mark.
  if (source instanceof Uint8Array)
    return contentsOf(new TextDecoder(source[0] === 0xff && source[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(source));
  if (!isRecord(source)) throw badFile(`it takes saved text, its bytes or a cloned model, not ${showValue(source)}.`);
  const kind = kindOf(source);
  return kind ? { kind, data: source } : openEnvelope(source);
}

/**
 * Restores a model or Moments, methods included. It takes the text from `save`, that text's bytes or parsed JSON, or a
 * structured clone such as a Worker receives. Anything damaged, edited or too new throws `BAD_FILE`.
 */
export function load<Name extends SavedKind = SavedKind>(
  source: string | object,
  options: LoadOptions<Name> = {},
): Saved<Name> {
  checkOptions<LoadOptions>('load', options, rules);
  const { kind: name, data } = contentsOf(source);
  if (!KIND_NAMES.includes(name as SavedKind)) {
    throw badFile(`the file holds ${showValue(name)}, which this gramian does not know. Update gramian.`);
  }
  const kind = KINDS[name as SavedKind];
  if (options.kind && options.kind !== name)
    throw badFile(`this holds ${kind.title}, not ${KINDS[options.kind].title}.`);
  const fault = faultIn(kind, data);
  if (fault) throw badFile(`this is not sound as ${kind.title}: ${fault}.`);
  return kind.revive(data, options.functions ?? {}) as Saved<Name>;
}
