#!/usr/bin/env node
import { run } from './program.js';

// `gramian predict … | head` has all that it wants once the pipe closes.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') console.error(`gramian: standard output cannot be written: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? 0 : 1);
});
// A container's first process ignores any signal that it does not listen for.
if (process.pid === 1) {
  process.on('SIGINT', () => process.exit(130));
  process.on('SIGTERM', () => process.exit(143));
}

process.exitCode = await run(process.argv.slice(2), process);
