/** `npm run bench:large -- [--filter <pattern>]`: long streams and repeated fits. */
import { parseArgs } from 'node:util';
import { fitLinear } from '../src/index.ts';
import { Random } from './problems/random.ts';

const { values } = parseArgs({ options: { filter: { type: 'string', default: '' } } });
const random = new Random(1);
const normals = (length: number) => random.normals(length, 1).data;
const megabytes = (bytes: number) => `${Math.round(bytes / 2 ** 20)} MB`;

/** Each batch is a different window on a pool of rows, since drawing them all would take longer than the fit. */
function generated(rows: number, cols: number) {
  const [size, poolRows] = [50_000, 100_000];
  const pool = normals(poolRows * cols);
  const y = normals(poolRows);
  for (let at = 0; at < pool.length; at++) y[Math.floor(at / cols)] += pool[at];
  return (function* () {
    for (let done = 0, start = 0; done < rows; done += size, start = (start + 7919) % (poolRows - size)) {
      const count = Math.min(size, rows - done);
      const data = pool.subarray(start * cols, (start + count) * cols);
      yield { x: { data, rows: count, cols }, y: y.subarray(start, start + count) };
    }
  })();
}

async function stream(rows: number, cols: number): Promise<string> {
  const [batches, start] = [generated(rows, cols), performance.now()];
  const { count } = await fitLinear(batches);
  if (count !== rows) throw new Error(`The fit counted ${count} of ${rows} rows.`);
  return `${((performance.now() - start) / 1000).toPrecision(3)} s, peak ${megabytes(process.resourceUsage().maxRSS * 1024)}`;
}

async function repeated(): Promise<string> {
  const [x, y] = [{ data: normals(200_000 * 24), rows: 200_000, cols: 24 }, normals(200_000)];
  const sizes: string[] = [];
  for (let count = 1; count <= 1000; count++) {
    await fitLinear(x, y);
    if (count % 250 === 0) sizes.push(megabytes(process.memoryUsage().rss));
  }
  return `resident after each 250: ${sizes.join(', ')}`;
}

// Peak memory is the process's, so the streams come first.
const JOBS: Record<string, () => Promise<string>> = {
  'Stream, 10⁸ × 8': () => stream(1e8, 8),
  'Stream, 10⁹ × 8': () => stream(1e9, 8),
  'Stream, (2³² + 1) × 1': () => stream(2 ** 32 + 1, 1),
  '1,000 fits of 200,000 × 24': repeated,
};

console.log('| Job | Result |\n| --- | --- |');
for (const [name, job] of Object.entries(JOBS)) {
  if (new RegExp(values.filter).test(name)) console.log(`| ${name} | ${await job()} |`);
}
