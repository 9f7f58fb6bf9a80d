import { dataCases } from './data/index.ts';
import { runtimeGpu } from './support/gpu.ts';
import { registerCases } from './support/register.ts';

registerCases(await runtimeGpu(), dataCases());
