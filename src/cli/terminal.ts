// The standard streams, and all that is shown on them besides results.
import type { Readable, Writable } from 'node:stream';
import type { Progress } from '../job/options.js';
import { printable } from '../regression/inference/format.js';

export interface Terminal {
  readonly stdin: Readable & { isTTY?: boolean; fd?: number };
  readonly stdout: Writable;
  readonly stderr: Writable & { isTTY?: boolean };
}

const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

export function note({ stderr }: Terminal, message: string): void {
  stderr.write(`gramian: ${printable(message)}\n`);
}

export function counted(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}

function describe(progress: Progress): string {
  if (progress.phase === 'iterate') return `Step ${progress.iteration}, residual ${progress.residual.toExponential(1)}`;
  const { rows, total } = progress;
  return `${counted(rows, 'row')}${total ? ` (${Math.floor((100 * rows) / total)}%)` : ''}`;
}

/** Runs a job with a line of progress, if standard error is a terminal, and wipes that line afterwards. */
export async function withProgress<Result>(
  { stderr }: Terminal,
  job: (onProgress?: (progress: Progress) => void) => Promise<Result>,
): Promise<Result> {
  if (!stderr.isTTY) return job();
  let drawn = Number.NEGATIVE_INFINITY;
  try {
    return await job((progress) => {
      if (performance.now() - drawn < REDRAW_MS) return;
      drawn = performance.now();
      stderr.write(`${CLEAR_LINE}${describe(progress)}`);
    });
  } finally {
    stderr.write(CLEAR_LINE);
  }
}
