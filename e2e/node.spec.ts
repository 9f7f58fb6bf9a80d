import { symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { anyAdapterEnv } from '../scripts/vulkan.ts';
import { expectedReport } from './expected.ts';
import { checkout, printedBy, runTool, test } from './install.ts';

function runInNode(app: string, backend: string, env = {}) {
  return printedBy(app, process.execPath, ['node.js', backend], env);
}

test('Node fits on the CPU with nothing else installed', ({ app }) => {
  expect(runInNode(app, 'cpu')).toEqual(expectedReport('cpu'));
  expect(runInNode(app, 'auto')).toEqual(expectedReport('cpu'));
});

test('Node says what WebGPU needs when the optional peer is missing', ({ app }) => {
  expect(runInNode(app, 'webgpu')).toEqual({ code: 'NO_WEBGPU', message: expect.stringMatching(/install.*webgpu/i) });
});

test('Node fits on WebGPU once the optional peer is installed, and then exits', ({ app }) => {
  // A link spares copying 132 MB.
  const peer = join(app, 'node_modules/webgpu');
  symlinkSync(join(checkout, 'node_modules/webgpu'), peer, 'junction');
  try {
    expect(runInNode(app, 'webgpu', anyAdapterEnv())).toEqual(expectedReport('webgpu'));
  } finally {
    unlinkSync(peer);
  }
});

for (const [module, resolution] of [
  ['nodenext', 'nodenext'],
  ['esnext', 'bundler'],
]) {
  test(`a user's TypeScript compiles under ${resolution} resolution, without @webgpu/types`, ({ app }) => {
    const flags = `--strict --noEmit --target es2022 --module ${module} --moduleResolution ${resolution}`.split(' ');
    expect(runTool(app, 'tsc', ...flags, 'types.ts')).toMatchObject({ stdout: '', status: 0 });
  });
}
