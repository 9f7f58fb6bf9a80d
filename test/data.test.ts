import { dataCases } from './data/index.ts';
import { runtimeGpu } from './support/gpu.ts';
import { registerCases } from './support/register.ts';

// `npm run test:webgpu` has the other backend.
registerCases(await runtimeGpu(), dataCases(), ['cpu']);
