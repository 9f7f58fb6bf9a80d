import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { Reply } from '../host/host.ts';
import type { Runtime } from './runtime.ts';

export const HOST_FLAG = '--host';

/** Forks `script`, a bundle that contains host/node.ts. */
export function nodeRuntime(script: string, folder: string, env: Record<string, string> = {}): Runtime {
  return {
    name: `Node ${process.versions.node}`,
    async connect() {
      const child = fork(script, [HOST_FLAG, folder], {
        env: { ...process.env, ...env },
        execArgv: ['--expose-gc'],
        serialization: 'advanced',
        // Whatever a library prints goes to stderr, away from the tables.
        stdio: ['ignore', 2, 2, 'ipc'],
      });
      const exited = new Promise<Reply>((resolve) => {
        child.on('exit', (code, signal) => resolve({ error: `The process ended (${signal ?? code}).` }));
      });
      return {
        send(request) {
          if (!child.connected) return exited;
          child.send(request);
          return Promise.race([exited, once(child, 'message').then(([reply]) => reply as Reply)]);
        },
        processIds: async () => (child.pid ? [child.pid] : []),
        async close() {
          child.kill();
          await exited;
        },
      };
    },
  };
}
