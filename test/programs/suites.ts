// Runs suites of cases without a test framework, under Node with Dawn or under Deno.
// Arguments: <suite>… [--backend cpu] [--backend webgpu] [--filter <pattern>]
// The sweep takes --times as many draws as the quick property tests, from --seed.
// So does iterated, for the iterated fits.
// The replay runs one --draw, as either of those printed it. Choose its family with --filter.
import process from 'node:process';
import { parseArgs } from 'node:util';
import { type BackendName, type Case, topic } from '../contract/case.ts';
import { contractCases } from '../contract/index.ts';
import { dispatchLimitCases } from '../contract/large-inputs.ts';
import { runContract } from '../contract/run.ts';
import { longFashionMnistCases } from '../data/fashion-mnist.ts';
import { dataCases } from '../data/index.ts';
import { iteratedProperties } from '../iterated/properties.ts';
import { families, propertyCases } from '../properties/index.ts';
import { replayCase, sweepCase } from '../properties/sweep.ts';
import { runtimeGpu } from '../support/gpu.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    backend: { type: 'string', multiple: true },
    filter: { type: 'string', default: '' },
    times: { type: 'string', default: '20' },
    draw: { type: 'string', default: '' },
    seed: { type: 'string', default: '2' },
  },
});

const suites: Record<string, () => Case[]> = {
  contract: () => contractCases,
  data: dataCases,
  properties: () => propertyCases,
  sweep: () => families.map((family) => sweepCase(family, Number(values.times), Number(values.seed))),
  iterated: () => iteratedProperties(Number(values.times), 1000 * Number(values.seed)),
  replay: () => families.map((family) => replayCase(family, JSON.parse(values.draw))),
  long: () => [...topic('Fashion-MNIST', longFashionMnistCases()), ...topic('large inputs', dispatchLimitCases(256))],
};

const pattern = new RegExp(values.filter);
const cases = positionals.flatMap((name) => suites[name]()).filter(({ name }) => pattern.test(name));
const { passed, failed } = await runContract(await runtimeGpu(), { cases, backends: values.backend as BackendName[] });
process.exit(passed > 0 && failed === 0 ? 0 : 1);
