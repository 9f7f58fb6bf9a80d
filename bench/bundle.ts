/** `npm run bench:bundle`: one file for a GPU host with no network. Its only import from outside Node is Dawn. */
import { bundle } from './harness/build.ts';

const OUTPUT = '.cache/gpu-bench.mjs';

await bundle('standalone.ts', 'node', OUTPUT);
console.log(`Wrote ${OUTPUT}. Run it with Node where the webgpu package resolves; --help lists its flags.`);
