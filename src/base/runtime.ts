const { process, navigator } = globalThis as {
  process?: { type?: string; versions?: { node?: string } };
  navigator?: { userAgent?: string };
};

/**
 * Whether Node's files, workers and native packages are at hand, as they are in Deno and Bun too. Electron's pages and
 * their workers, and Cloudflare's workerd, can have a `process` without them.
 */
export const hasNode =
  Boolean(process?.versions?.node) &&
  !['renderer', 'worker'].includes(process?.type ?? '') &&
  navigator?.userAgent !== 'Cloudflare-Workers';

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
