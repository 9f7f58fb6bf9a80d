/**
 * `npm run bench:holds -- [--filter <pattern>] [--backend webgpu] [--aborts 3]`: the longest that each call holds its
 * thread, and the longest that it takes to obey aborts which are spread over its length.
 */
import { parseArgs } from 'node:util';
import { CASES } from './holds/cases.ts';
import { abortLatency, watch } from './holds/measure.ts';

const { values } = parseArgs({
  options: {
    filter: { type: 'string', default: '' },
    backend: { type: 'string', default: 'cpu' },
    aborts: { type: 'string', default: '3' },
  },
});
const backend = values.backend as 'cpu' | 'webgpu';
const aborts = Number(values.aborts);

console.log('| Call | Time (ms) | Longest hold | Slowest abort |\n| --- | --- | --- | --- |');
for (const { name, prepare } of CASES.filter((each) => new RegExp(values.filter).test(each.name))) {
  const call = await prepare();
  let [time, hold] = [0, 0];
  await watch(
    () => call({ backend }),
    (from, to) => {
      time += to - from;
      hold = Math.max(hold, to - from);
    },
  );
  const latencies: number[] = [];
  for (let index = 1; index <= aborts; index++) {
    const latency = await abortLatency((signal) => call({ backend, signal }), (time * index) / (aborts + 2));
    if (latency !== undefined) latencies.push(latency);
  }
  const slowest = latencies.length > 0 ? Math.round(Math.max(...latencies)) : '';
  console.log(`| ${name} | ${Math.round(time)} | ${Math.round(hold)} | ${slowest} |`);
}
