import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Connection } from './runtime.ts';

/** Starts a host in another language, which answers each line of JSON with one. */
export function lineConnection(command: string, args: string[]): Connection {
  const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const ended = new Promise<string>((resolve) => {
    child.on('error', () => resolve(`${command} could not be started.`));
    child.on('exit', () => resolve('The process ended.'));
  });
  // A host that has gone shows as the end of its lines.
  child.stdin.on('error', () => {});
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async send(request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { done, value } = await lines.next();
      if (done) return { error: await ended };
      return JSON.parse(value, (_, field) => (Array.isArray(field) ? Float64Array.from(field) : field));
    },
    processIds: async () => (child.pid ? [child.pid] : []),
    async close() {
      child.kill();
      await ended;
    },
  };
}
