// npm run bench:iterated [-- I J probe huber] [--rounds 5] [--seed 1] [--alone]
// The peers need micromamba, unless PEER_PYTHON has glum and scikit-learn.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { condaEnvironment } from '../../scripts/conda-environment.ts';
import { makeWorkload, WORKLOAD_NAMES, type Workload } from './workloads.ts';

type Results = Record<string, { ms: number; coefficients: ArrayLike<number>; passes?: number }>;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '5' },
    seed: { type: 'string', default: '1' },
    alone: { type: 'boolean' },
  },
});

function startPeers(name: string, { arrays }: Workload) {
  const folder = mkdtempSync(join(tmpdir(), 'gramian-'));
  for (const [key, array] of Object.entries(arrays))
    writeFileSync(join(folder, `${key}.f${array.BYTES_PER_ELEMENT}`), array);
  const python =
    process.env.PEER_PYTHON ??
    `${condaEnvironment('.cache/glm-peers', ['python=3.11', 'glum', 'scikit-learn'])}/bin/python`;
  const child = spawn(python, ['bench/iterated/peers.py', name, folder], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async fit(): Promise<Results> {
      child.stdin.write('\n');
      return JSON.parse((await lines.next()).value);
    },
    stop() {
      child.kill();
      rmSync(folder, { recursive: true });
    },
  };
}

async function fitOurs(workload: Workload, tolerance?: number) {
  const start = performance.now();
  const { coefficients, diagnostics } = await workload.fit({ backend: 'cpu', tolerance });
  const flat = 'data' in coefficients ? coefficients.data : coefficients;
  return { ms: performance.now() - start, coefficients: flat, passes: diagnostics.passes };
}

/** Against the largest coefficient. */
function digitsOf(found: ArrayLike<number>, exact: Float64Array): number {
  const [error, size] = [exact.map((value, j) => value - found[j]), exact].map((all) => Math.max(...all.map(Math.abs)));
  return Number(Math.min(-Math.log10(error / size), 10).toFixed(1));
}

for (const name of positionals.length > 0 ? positionals : WORKLOAD_NAMES) {
  const workload = makeWorkload(name, Number(values.seed));
  const peers = values.alone ? undefined : startPeers(name, workload);
  const rounds: Results[] = [];
  try {
    for (let round = 0; round <= Number(values.rounds); round++)
      rounds.push({ gramian: await fitOurs(workload), ...(await peers?.fit()) });
  } finally {
    peers?.stop();
  }
  const [cold, ...warm] = rounds;
  const exact = await fitOurs(workload, 1e-10);
  console.log(`${name}: ${workload.title}. Interleaved runs; digits are against gramian at a tolerance of 1e-10.`);
  console.table(
    Object.entries(cold).map(([contender, { ms, coefficients, passes }]) => ({
      contender,
      'median ms': Math.round(warm.map((round) => round[contender].ms).sort((a, b) => a - b)[warm.length >> 1]),
      'first ms': Math.round(ms),
      digits: digitsOf(coefficients, exact.coefficients),
      ...(passes && { passes }),
    })),
  );
}
