// Runs a program against the library's sources: tsx scripts/run.ts <program.ts> [its arguments]
import { spawnSync } from 'node:child_process';
import { bundle } from './bundle.ts';
import { anyAdapterEnv } from './vulkan.ts';

const [program, ...args] = process.argv.slice(2);
// The software adapter comes with Chromium, which is too large to install for an example that does not ask for WebGPU.
const needsAdapter = !program.startsWith('examples/') || args.some((arg) => arg.endsWith('webgpu'));
const adapterEnv = needsAdapter ? anyAdapterEnv() : {};
const { status } = spawnSync(process.execPath, [await bundle(program), ...args], {
  stdio: 'inherit',
  env: { ...process.env, ...adapterEnv },
});
process.exitCode = status ?? 1;
