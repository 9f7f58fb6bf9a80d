// Results go to standard output, or to a file that appears whole or not at all.
import { fstatSync, rmSync } from 'node:fs';
import { type FileHandle, open, realpath, rename, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { filesIn } from '../io/bytes/disk.js';
import { usageError } from './failure.js';
import type { Terminal } from './terminal.js';

export type Write = (text: string | Uint8Array) => Promise<void>;

/** By its path, standard output may lead to a file that the shell is appending to, which must not be replaced. */
const STANDARD_OUTPUT = [undefined, '-', '/dev/stdout', '/dev/fd/1'] as const;

export const isStandardOutput = (path?: string): path is (typeof STANDARD_OUTPUT)[number] =>
  STANDARD_OUTPUT.some((name) => name === path);

export function writerTo(stream: Writable): Write {
  return (text) => new Promise((resolve, reject) => stream.write(text, (error) => (error ? reject(error) : resolve())));
}

const statOrNothing = (path: string | URL) => stat(path, { bigint: true }).catch(() => undefined);

export async function refuseOverwriting(inputs: readonly string[], out: string | undefined, { stdin }: Terminal) {
  const target = isStandardOutput(out) ? undefined : await statOrNothing(out);
  if (!target?.isFile()) return;
  const files = await Promise.all(inputs.map(async (input) => (await filesIn(input)) ?? input));
  for (const input of files.flat()) {
    const source =
      input === '-' && stdin.fd !== undefined
        ? fstatSync(stdin.fd, { bigint: true })
        : await statOrNothing(/^file:/i.test(input) ? new URL(input) : input);
    if (source?.ino === target.ino && source.dev === target.dev)
      throw usageError(`--out would replace ${input === '-' ? 'standard input' : `the input ${input}`}.`);
  }
}

const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;

/** A listener cannot run while the thread is busy, so there is one only while something needs cleaning up. */
function untilEnded(cleanUp: () => unknown): () => void {
  function release() {
    for (const signal of SIGNALS) process.off(signal, onSignal);
    process.off('exit', cleanUp);
  }
  function onSignal(signal: NodeJS.Signals) {
    cleanUp();
    release();
    process.kill(process.pid, signal);
  }
  for (const signal of SIGNALS) process.on(signal, onSignal);
  process.on('exit', cleanUp);
  return release;
}

export async function writeFileWhole<Result>(
  path: string,
  produce: (write: Write) => Promise<Result>,
): Promise<Result> {
  const existing = await statOrNothing(path);
  // Renaming would replace a pipe or a device, and not write to it.
  const direct = existing && !existing.isFile();
  const target = existing && !direct ? await realpath(path) : path;
  const draft = direct ? path : join(dirname(target), `.gramian-${crypto.randomUUID()}.tmp`);
  const failure = (cause: NodeJS.ErrnoException): never => {
    throw new Error(`${path} cannot be written: ${cause.message.replace(/^\w+: |, \w+( '.*)?$/gs, '')}.`, { cause });
  };
  const discard = () => direct || rmSync(draft, { force: true });
  const mode = existing && Number(existing.mode) & 0o777;
  let [file, release]: [FileHandle?, (() => void)?] = [];
  async function opened(): Promise<FileHandle> {
    if (!direct) release ??= untilEnded(discard);
    file ??= await open(draft, direct ? 'w' : 'wx', mode).catch(failure);
    return file;
  }
  async function abandon(): Promise<void> {
    await file?.close();
    if (file) discard();
    release?.();
    [file, release] = [undefined, undefined];
  }
  try {
    // A trial, so that a long job does not end on a folder that cannot be written.
    await opened();
    if (!direct) await abandon();
    const result = await produce(async (text) => (await opened()).writeFile(text).catch(failure));
    if (direct) return result;
    const whole = await opened();
    if (mode !== undefined) await whole.chmod(mode).catch(failure);
    await whole.sync().catch(failure);
    await whole.close().catch(failure);
    await rename(draft, target).catch(failure);
    return result;
  } finally {
    await abandon();
  }
}

export function writeOutput<Result>(
  out: string | undefined,
  stdout: Writable,
  produce: (write: Write) => Promise<Result>,
) {
  return isStandardOutput(out) ? produce(writerTo(stdout)) : writeFileWhole(out, produce);
}
