/** Entry of a child process that holds one contender. Its last argument is the folder with the problem's files. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { installDawn } from './dawn.ts';
import { createHost, type Request, respond } from './host.ts';

const folder = process.argv[process.argv.length - 1];

const host = createHost({
  read: async (file) => (await readFile(join(folder, file))).buffer as ArrayBuffer,
  gpu: installDawn,
});

process.on('message', async (request: Request) => process.send?.(await respond(host, request)));
process.on('disconnect', () => process.exit());
