// Starts a worker from inlined source, on Node's API where there is one and on the web's elsewhere.

import source from 'virtual:worker-source';
import { hasNode, nodeModule } from '../../../base/runtime.js';
import type { Reply, Request } from './messages.js';
import { coresInQuota } from './quota.js';

export interface Thread {
  postMessage(request: Request, transfer?: ArrayBuffer[]): void;
  terminate(): unknown;
}

export interface Platform {
  readonly cores: number;
  /** `hear` is told of the worker's death as a failure. It may throw if workers are forbidden. */
  spawn(hear: (reply: Reply) => void): Thread;
}

const FAILED: Reply = { kind: 'failed' };

/** Only these workers can be kept from holding the process open, in Deno and Bun too. */
async function nodePlatform(): Promise<Platform> {
  const [threads, os] = await Promise.all([nodeModule('worker_threads'), nodeModule('os')]);
  // Deno's own count allows for a quota, and it would ask its user's leave to read the files.
  const quota = 'Deno' in globalThis ? Number.POSITIVE_INFINITY : await coresInQuota();
  const program = `const port=require("node:worker_threads").parentPort;${source}`;
  return {
    cores: Math.min(os.availableParallelism(), quota),
    spawn(hear) {
      // The process's own flags, such as loaders, are of no use to it, and some would make it fail.
      const worker = new threads.Worker(program, { eval: true, execArgv: [], env: {} });
      worker.on('message', hear);
      for (const event of ['error', 'messageerror', 'exit']) worker.on(event, () => hear(FAILED));
      worker.unref();
      return worker;
    },
  };
}

function webPlatform(): Platform {
  const url = URL.createObjectURL(new Blob([`const port=self;${source}`], { type: 'text/javascript' }));
  return {
    cores: navigator.hardwareConcurrency || 1,
    spawn(hear) {
      const worker = new Worker(url, { name: 'gramian' });
      worker.onmessage = ({ data }) => hear(data);
      worker.onerror = worker.onmessageerror = (event: Event) => {
        event.preventDefault();
        hear(FAILED);
      };
      return worker as Thread;
    },
  };
}

export async function findPlatform(): Promise<Platform> {
  return hasNode ? nodePlatform() : webPlatform();
}
