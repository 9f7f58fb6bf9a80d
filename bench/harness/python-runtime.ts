import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { Runtime } from './runtime.ts';

const HOST = fileURLToPath(new URL('../host/scikit_learn.py', import.meta.url));
const python = process.env.PYTHON ?? 'python3';

/** Undefined unless `PYTHON`, or python3 on the PATH, has scikit-learn. */
export function scikitLearnRuntime(folder: string, script = HOST): Runtime | undefined {
  const probe = spawnSync(python, ['-c', 'import sklearn; print(sklearn.__version__)'], { encoding: 'utf8' });
  if (probe.status !== 0 || !existsSync(script)) return undefined;
  return {
    name: `scikit-learn ${probe.stdout.trim()}`,
    async connect() {
      const child = spawn(python, [script, folder], { stdio: ['pipe', 'pipe', 'inherit'] });
      const exited = once(child, 'exit');
      const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
      return {
        async send(request) {
          child.stdin.write(`${JSON.stringify(request)}\n`);
          const { done, value } = await lines.next();
          if (done) return { error: 'The process ended.' };
          return JSON.parse(value, (_, field) => (Array.isArray(field) ? Float64Array.from(field) : field));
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
