// Files and folders, in Node.
import { GramianError } from '../../base/errors.js';
import { nodeModule } from '../../base/runtime.js';
import type { RandomAccess } from './source.js';

/** Such a folder keeps files of rows that have been deleted, and only its log tells which. */
const TABLE_LOGS = ['_delta_log', '.hoodie'];

async function pathOf(location: string | URL): Promise<string> {
  return /^file:/i.test(String(location)) ? (await nodeModule('url')).fileURLToPath(location) : String(location);
}

export async function openPath(location: string | URL): Promise<RandomAccess & { close(): Promise<void> }> {
  const [fs, path] = [await nodeModule('fs/promises'), await pathOf(location)];
  if (!(await fs.stat(path)).isFile()) throw new Error('it is no file, so pass a stream');
  const handle = await fs.open(path);
  const { size, mtimeMs } = await handle.stat();
  const changed = () => new Error('it changed while it was being read');
  async function slice(start: number, end = size) {
    const bytes = new Uint8Array(Math.min(end, size) - start);
    for (let at = 0; at < bytes.length; ) {
      const { bytesRead } = await handle.read(bytes, at, Math.min(bytes.length - at, 1 << 30), start + at);
      if (bytesRead === 0) throw changed();
      at += bytesRead;
    }
    if ((await handle.stat()).mtimeMs !== mtimeMs) throw changed();
    return bytes.buffer;
  }
  return { byteLength: size, slice, close: () => handle.close() };
}

/** The files in a folder and those below it, by name. Undefined if the path is no folder. */
export async function filesIn(location: string | URL): Promise<string[] | undefined> {
  const fs = await nodeModule('fs/promises');
  async function walk(folder: string): Promise<string[]> {
    const names = (await fs.readdir(folder)).sort();
    const log = names.find((name) => TABLE_LOGS.includes(name));
    if (log)
      throw new GramianError('BAD_FILE', `${folder} has a ${log}, so not all its files count. Export the table.`);
    const files: string[][] = [];
    // Spark leaves _SUCCESS, checksums and empty parts.
    for (const name of names.filter((name) => !/^[._]/.test(name))) {
      const path = `${folder}/${name}`;
      const entry = await fs.stat(path);
      files.push(entry.isDirectory() ? await walk(path) : entry.size > 0 ? [path] : []);
    }
    return files.flat();
  }
  const path = await pathOf(location);
  const entry = await fs.stat(path).catch(() => undefined);
  return entry?.isDirectory() ? walk(path.replace(/(?<=.)[/\\]$/, '')) : undefined;
}
