// Runs the shaders under a second compiler (Deno's naga) and a second driver (lavapipe, which optimises as freely as
// Metal does), and checks that the exact kernel gives the same bits on two drivers. Needs Linux and micromamba.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { bundle } from './bundle.ts';
import { condaTools } from './conda-tools.ts';
import { softwareAdapterEnv } from './vulkan.ts';

const { deno, lavapipeEnv } = condaTools();
const swiftShader = { ...process.env, ...softwareAdapterEnv() };
const lavapipe = { ...swiftShader, ...lavapipeEnv };

/** A failure fails the script, but only at its end, so that one run shows every fault. */
function check(title: string, command: string, args: string[]): void {
  console.log(`\n${title}`);
  const { status } = spawnSync(command, args, { env: { ...lavapipe, DENO_NO_UPDATE_CHECK: '1' }, stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}

const suites = [await bundle('test/programs/suites.ts'), '--backend', 'webgpu'];
check('Deno on lavapipe', deno, ['run', '--no-config', '--allow-read', '--allow-env', ...suites, 'contract']);
check('Dawn on lavapipe', process.execPath, [...suites, 'contract', 'data', 'properties']);

const printMoments = await bundle('test/programs/exact-moments.ts');
const [first, second] = [swiftShader, lavapipe].map((env) =>
  JSON.parse(execFileSync(process.execPath, [printMoments], { env, encoding: 'utf8' })),
);
assert.notEqual(first.adapter, second.adapter);
assert.deepEqual(first.digests, second.digests);
console.log(`\nThe exact kernel's Moments are bit-identical on ${first.adapter} and ${second.adapter}.`);
