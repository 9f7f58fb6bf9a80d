import { propertyCases } from './properties/index.ts';
import { runtimeGpu } from './support/gpu.ts';
import { registerCases } from './support/register.ts';

// `npm run test:webgpu` has the other backend, which takes minutes on a software adapter.
registerCases(await runtimeGpu(), propertyCases, ['cpu']);
