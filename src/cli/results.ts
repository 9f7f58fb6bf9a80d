// A row of results for each row read, in the format that was asked for.
import type { Matrix } from '../rows/matrix.js';
import { arrowEncoder } from './arrow-bytes.js';
import { csvEncoder } from './csv-text.js';
import { usageError } from './failure.js';
import { isStandardOutput } from './output.js';
import type { Terminal } from './terminal.js';

export const OUTPUT_FORMATS = ['csv', 'arrow', 'arrows'] as const;

export interface OutputFlags {
  out?: string;
  outFormat?: (typeof OUTPUT_FORMATS)[number];
}

/** The names of the columns. Those of text come first. */
export interface Heading {
  readonly texts: readonly string[];
  readonly numbers: readonly string[];
}

export interface Rows {
  readonly texts: readonly (readonly (string | null)[])[];
  readonly numbers: Matrix<Float64Array>;
}

export interface Encoder {
  start(): string | Uint8Array;
  encode(rows: Rows): string | Uint8Array;
  end(): string | Uint8Array;
}

const OTHER_FORMAT = /\.(parquet|npy|xlsx?|jsonl?|tsv|gz|zst|zip)$/i;

export function encoderFor(heading: Heading, { out, outFormat }: OutputFlags, { stdout }: Terminal): Encoder {
  if (!outFormat && OTHER_FORMAT.test(out ?? ''))
    throw usageError(`The output is CSV or Arrow, so --out cannot be ${out}.`);
  const format =
    outFormat ?? (/\.arrows$/i.test(out ?? '') ? 'arrows' : /\.(arrow|feather)$/i.test(out ?? '') ? 'arrow' : 'csv');
  if (format === 'csv') return csvEncoder(heading, isStandardOutput(out));
  if (isStandardOutput(out) && 'isTTY' in stdout)
    throw usageError('Arrow is not text. Pipe it, or name a file with --out.');
  return arrowEncoder(heading, format === 'arrow' ? 'file' : 'stream');
}
