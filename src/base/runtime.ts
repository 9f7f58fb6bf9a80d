const { process } = globalThis as { process?: { type?: string; versions?: { node?: string } } };

/** Cloudflare's runtime, which compiles WebAssembly only while a Worker starts. */
export const isWorkerd = 'WebSocketPair' in globalThis;

/**
 * Whether Node's files, workers and native packages are at hand, as they are in Deno and Bun too. Electron's pages and
 * their workers, and workerd, can have a `process` without them.
 */
export const hasNode = !!process?.versions?.node && !['renderer', 'worker'].includes(process.type ?? '') && !isWorkerd;

interface NodeModules {
  'fs/promises': typeof import('node:fs/promises');
  os: typeof import('node:os');
  stream: typeof import('node:stream');
  url: typeof import('node:url');
  worker_threads: typeof import('node:worker_threads');
  zlib: typeof import('node:zlib');
}

export function nodeModule<Name extends keyof NodeModules>(name: Name): Promise<NodeModules[Name]> {
  // Not a literal, so that bundlers for browsers leave it alone.
  return import(/* @vite-ignore */ /* webpackIgnore: true */ ['node', name].join(':'));
}
