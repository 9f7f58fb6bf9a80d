/** Entry of the child process or the page that times a cell. */
import type { Reply } from '../host/host.ts';
import { FEATURES } from './all.ts';
import { measureCeilings } from './ceilings.ts';
import { timeCell, timeFirstCall } from './cell.ts';

const host = {
  names: () => FEATURES.map(({ name }) => name),
  ceilings: measureCeilings,
  time: timeCell,
  first: timeFirstCall,
};
export type FeatureHost = typeof host;

async function askHost({ method, args }: { method: keyof FeatureHost; args: unknown[] }): Promise<Reply> {
  try {
    return { value: await Reflect.apply(host[method], host, args) };
  } catch (error) {
    return { error: String(error) };
  }
}

Object.assign(globalThis, { askHost });
globalThis.process?.on('message', async (request: Parameters<typeof askHost>[0]) =>
  process.send?.(await askHost(request)),
);
globalThis.process?.on('disconnect', () => process.exit());
