// npm run bench:small-fits [-- N N2] [--rounds 5] [--seed 1] [--share 1]. `--share` scales the number of rows.
// The peers need micromamba, unless PEER_PYTHON has statsmodels.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { fitGroups, fitRolling, type Matrix } from 'gramian';
import { condaEnvironment } from '../../scripts/conda-environment.ts';
import { Random } from '../problems/random.ts';

const COLS = 4;

/** `size` counts the rows of a group or a window. `prepare` gives the call, which ends with the last fit's coefficients. */
const WORKLOADS = {
  N: {
    rows: 200_000,
    size: 20,
    peer: 'a NumPy lstsq loop',
    prepare(x: Matrix, y: Float64Array, size: number) {
      const groupBy = Int32Array.from(y, (_, row) => row % Math.floor(x.rows / size));
      return async () => (await fitGroups(x, y, { groupBy })).groups.map(({ model }) => model.coefficients).pop();
    },
  },
  N2: {
    rows: 500_000,
    size: 250,
    peer: 'statsmodels RollingOLS(params_only)',
    prepare: (x: Matrix, y: Float64Array, window: number) => async () =>
      (await fitRolling(x, y, { window })).coefficients.data.subarray(-COLS),
  },
};

const text = (value: string) => ({ type: 'string', default: value }) as const;
const options = { rounds: text('5'), seed: text('1'), share: text('1') };
const { values, positionals } = parseArgs({ allowPositionals: true, options });
const python = process.env.PEER_PYTHON ?? `${condaEnvironment('.cache/small-fit-peers', ['statsmodels'])}/bin/python`;
const median = (times: number[]) => times.slice(1).sort((a, b) => a - b)[(times.length - 1) >> 1];

for (const [name, { size, peer, prepare, rows: allRows }] of Object.entries(WORKLOADS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  const [random, rows] = [new Random(Number(values.seed)), Math.round(allRows * Number(values.share))];
  const [{ data }, slopes] = [random.normals(rows, COLS), random.normals(1, COLS).data];
  const signal = (row: number) => slopes.reduce((sum, slope, j) => sum + slope * data[row * COLS + j], 0);
  const y = random.normals(rows, 1).data.map((noise, row) => signal(row) + 0.2 * noise);
  const call = prepare({ data, rows, cols: COLS }, y, size);

  const folder = mkdtempSync(join(tmpdir(), 'gramian-'));
  writeFileSync(join(folder, 'x'), data);
  writeFileSync(join(folder, 'y'), y);
  const child = spawn(python, ['bench/small-fits/peers.py', name, folder, `${size}`], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const [ours, theirs]: number[][] = [[], []];
  let difference = 0;
  try {
    for (let round = 0; round <= Number(values.rounds); round++) {
      child.stdin.write('\n');
      const { ms, last } = JSON.parse((await lines.next()).value);
      const start = performance.now();
      const found = (await call()) as Float64Array;
      ours.push(performance.now() - start);
      theirs.push(ms);
      difference = Math.max(...found.map((value, j) => Math.abs(value - last[j])));
    }
  } finally {
    child.kill();
    rmSync(folder, { recursive: true });
  }
  const [own, other] = [median(ours), median(theirs)];
  console.log(
    `${name}, ${rows} × ${COLS}: gramian ${own.toFixed(0)} ms (first ${ours[0].toFixed(0)}), ${peer} ${other.toFixed(0)} ms.`,
  );
  console.log(
    `  The ratio is ${(other / own).toFixed(1)}. The last fit's coefficients differ by ${difference.toExponential(0)}.`,
  );
}
