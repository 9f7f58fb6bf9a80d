import { execFileSync } from 'node:child_process';
import { symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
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

test('the installed command fits a file, and writes a model that the library loads', ({ app }) => {
  writeFileSync(join(app, 'line.csv'), 'x,y\n1,3\n2,5\n3,7\n');
  execFileSync(join(app, 'node_modules/.bin/gramian'), ['fit', 'line.csv', '--target', 'y', '--out', 'model.json'], {
    cwd: app,
  });
  const program = `import { load } from 'gramian';
    import { readFileSync } from 'node:fs';
    console.log(JSON.stringify([...(await load(readFileSync('model.json')).predict({ x: [10] }))]));`;
  expect(printedBy(app, process.execPath, ['--input-type=module', '--eval', program])).toEqual([expect.closeTo(21, 9)]);
});
