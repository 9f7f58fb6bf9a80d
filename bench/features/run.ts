/** `npm run bench:features -- [--filter <pattern>] [--backend <name>]`: times every public feature. */
import { parseArgs } from 'node:util';
import { FEATURES } from './all.ts';
import type { Sample } from './feature.ts';

const { values } = parseArgs({
  options: { filter: { type: 'string', default: '' }, backend: { type: 'string', default: 'auto' } },
});

function sampleOf(rows: number, cols: number): Sample {
  const normal = () => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  const data = new Float64Array(rows * cols).map(normal);
  const y = new Float64Array(rows).map(normal);
  for (let at = 0; at < data.length; at++) y[Math.floor(at / cols)] += data[at] / (1 + (at % cols));
  return { x: { data, rows, cols }, y, options: { backend: values.backend as 'auto' } };
}

async function timeOf(call: () => unknown): Promise<number> {
  const start = performance.now();
  await call();
  return performance.now() - start;
}

console.log('| Feature | Shape | First, ms | Warm, ms |\n| --- | --- | --- | --- |');
for (const { name, shape, prepare } of FEATURES.filter(({ name }) => new RegExp(values.filter).test(name))) {
  for (const rows of [1000, shape[0]]) {
    const call = await prepare(sampleOf(rows, shape[1]));
    const first = await timeOf(call);
    const times: number[] = [];
    for (const end = performance.now() + 400; times.length < 3 || performance.now() < end; )
      times.push(await timeOf(call));
    const warm = times.sort((a, b) => a - b)[times.length >> 1];
    console.log(`| ${name} | ${rows} × ${shape[1]} | ${first.toPrecision(3)} | ${warm.toPrecision(3)} |`);
  }
}
