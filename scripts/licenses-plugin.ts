import type { Plugin } from 'vite';

export const LICENSE_LIST = 'licenses.json';

/** Turns Vite's list of bundled packages into notices. Each text stands once, since @stdlib has a hundred packages. */
export function licensesPlugin(): Plugin {
  return {
    name: 'gramian:licenses',
    generateBundle: {
      order: 'post',
      handler(_, bundle) {
        const list = bundle[LICENSE_LIST];
        if (list?.type !== 'asset') return;
        const packages = new Map<string, string[]>();
        for (const { name, identifier, text = identifier } of JSON.parse(String(list.source))) {
          packages.set(text, [...(packages.get(text) ?? []), name]);
        }
        delete bundle[LICENSE_LIST];
        const source = Array.from(packages, ([text, names]) => `=== ${names.join(', ')}\n\n${text}\n`).join('\n');
        this.emitFile({ type: 'asset', fileName: 'LICENSES.txt', source });
      },
    },
  };
}
