// Runs the shaders under a second compiler (Deno's naga) and a second driver (lavapipe, which optimises as freely as
// Metal does), and checks that the exact kernel gives the same bits on two drivers. Needs Linux and micromamba.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { bundle } from './bundle.ts';
import { softwareAdapterEnv, vulkanDriverEnv } from './vulkan.ts';

const tools = resolve(process.env.PORTABILITY_TOOLS ?? '.cache/portability');
const deno = join(tools, 'bin/deno');
const manifests = join(tools, 'share/vulkan/icd.d');

if (!existsSync(deno) || !existsSync(manifests)) {
  // Debian 12's lavapipe is too old for Dawn.
  const packages = ['mesa-lavapipe>=26', 'deno>=2.8'];
  execFileSync('micromamba', ['create', '-yq', '-p', tools, '--override-channels', '-c', 'conda-forge', ...packages], {
    stdio: 'inherit',
  });
}

const swiftShader = { ...process.env, ...softwareAdapterEnv() };
const lavapipe = { ...swiftShader, ...vulkanDriverEnv(join(manifests, readdirSync(manifests)[0])) };

const suites = [await bundle('test/programs/suites.ts'), '--backend', 'webgpu'];

console.log('\nDawn on lavapipe');
execFileSync(process.execPath, [...suites, 'contract', 'data', 'properties'], { env: lavapipe, stdio: 'inherit' });

console.log('\nDeno on lavapipe');
execFileSync(deno, ['run', '--no-config', '--allow-read', '--allow-env', ...suites, 'contract'], {
  env: { ...lavapipe, DENO_NO_UPDATE_CHECK: '1' },
  stdio: 'inherit',
});

const printMoments = await bundle('test/programs/exact-moments.ts');
const [first, second] = [swiftShader, lavapipe].map((env) =>
  JSON.parse(execFileSync(process.execPath, [printMoments], { env, encoding: 'utf8' })),
);
assert.notEqual(first.adapter, second.adapter);
assert.deepEqual(first.digests, second.digests);
console.log(`\nThe exact kernel's Moments are bit-identical on ${first.adapter} and ${second.adapter}.`);
