/** `npm run bench:gpu` builds one file, which needs only Node and Dawn, and runs it. `npm run bench:bundle` only builds it. */
import { spawnSync } from 'node:child_process';
import { anyAdapterEnv } from '../scripts/vulkan.ts';
import { bundle } from './harness/build.ts';

const OUTPUT = '.cache/gpu-bench.mjs';

await bundle('standalone.ts', 'node', OUTPUT);
const [action, ...flags] = process.argv.slice(2);
if (action === 'run') {
  const env = { ...process.env, ...anyAdapterEnv() };
  process.exitCode = spawnSync(process.execPath, [OUTPUT, ...flags], { stdio: 'inherit', env }).status ?? 1;
} else {
  console.log(`Wrote ${OUTPUT}. Run it with Node where the webgpu package resolves; --help lists its flags.`);
}
