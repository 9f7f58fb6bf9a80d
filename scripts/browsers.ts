import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The browser that this environment variable names, or else the first of these commands on PATH. */
export function findBrowser(variable: string, commands: string[]): string | undefined {
  const chosen = process.env[variable];
  if (chosen) {
    if (!existsSync(chosen)) throw new Error(`${variable} is ${chosen}, which does not exist.`);
    return chosen;
  }
  const folders = (process.env.PATH ?? '').split(delimiter);
  return commands.flatMap((command) => folders.map((folder) => join(folder, command))).find(existsSync);
}
