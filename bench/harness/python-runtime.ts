import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { lineConnection } from './line-connection.ts';
import type { Runtime } from './runtime.ts';

const HOST = fileURLToPath(new URL('../host/scikit_learn.py', import.meta.url));
export const PYTHON = process.env.PYTHON ?? 'python3';

/** Undefined unless `PYTHON`, or python3 on the PATH, has scikit-learn. */
export function scikitLearnRuntime(folder: string, script = HOST): Runtime | undefined {
  const probe = spawnSync(PYTHON, ['-c', 'import sklearn; print(sklearn.__version__)'], { encoding: 'utf8' });
  if (probe.status !== 0 || !existsSync(script)) return undefined;
  return {
    name: `scikit-learn ${probe.stdout.trim()}`,
    connect: async () => lineConnection(PYTHON, [script, folder]),
  };
}
