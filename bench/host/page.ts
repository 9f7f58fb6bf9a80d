/** Entry of a page that holds one contender. */
import { createHost, type Reply, type Request, respond } from './host.ts';

declare global {
  var askHost: (request: Request) => Promise<Reply>;
}

const host = createHost({
  read: async (file) => (await fetch(file, { cache: 'no-store' })).arrayBuffer(),
  gpu: async () => navigator.gpu,
});

globalThis.askHost = (request) => respond(host, request);
