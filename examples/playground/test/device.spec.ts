import { expect } from '@playwright/test';
import { type Playground, test } from './playground.ts';

async function expectFailure(app: Playground, cause: RegExp) {
  const { page } = app;
  await app.open('device');
  await expect(page.getByText(/^\d+ of \d+ checks failed/)).toBeVisible();
  await expect(page.getByRole('row', { name: /^Least squares/ }).getByRole('cell')).toHaveText([cause, /^pass/]);
  await expect(page.getByRole('region', { name: 'Report' })).toContainText('Least squares, to 1e-4 on WebGPU: FAIL');
}

test('passes every kernel, times the backends and writes a report @both', async ({ app, page, backend }) => {
  const onGpu = backend === 'webgpu';
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await app.open('device');
  await app.reaches('done');
  const verdict = onGpu
    ? 'All 34 checks passed on WebGPU and the CPU.'
    : 'All 17 checks passed on the CPU. There is no WebGPU';
  await expect(page.getByRole('status').filter({ hasText: verdict })).toBeVisible();

  const checks = await app.rows('Self-test');
  for (const [name, gpu, cpu] of checks) {
    for (const cell of onGpu ? [gpu, cpu] : [cpu]) {
      expect(Number(cell.match(/^pass, error (\S+),/)?.[1]), name).toBeLessThanOrEqual(Number(name.split(' ').at(-1)));
    }
  }
  const kernels = new Set(checks.map(([, gpu]) => gpu.split(', ').at(-1)));
  expect(kernels).toEqual(new Set(onGpu ? ['f32', 'i8', 'i32', 'i64'] : ['not available']));

  await page.getByRole('button', { name: 'Copy the report' }).press('Enter');
  const report = await page.evaluate(() => navigator.clipboard.readText());
  expect(report).toContain(verdict);
  expect(report.match(/: [\d.]+ GFLOP\/s/g)).toHaveLength(onGpu ? 4 : 2);
});

test('fails if the GPU gives a slightly wrong answer @gpu', async ({ app }) => {
  await app.inWorker(() => {
    const write = GPUQueue.prototype.writeBuffer;
    GPUQueue.prototype.writeBuffer = function (buffer, offset, data, start = 0, size = 0) {
      // One bit of one value, in each block of rows.
      if (size > 10_000) new Uint8Array(data as ArrayBuffer, start)[4003] ^= 0x40;
      return write.call(this, buffer, offset, data, start, size);
    };
  });
  await expectFailure(app, /^FAIL Wrong answer: off by/);
});

test('fails if a fit falls back to the CPU, though its answer is right @gpu', async ({ app }) => {
  await app.inWorker(() => {
    for (const limit of ['maxBufferSize', 'maxStorageBufferBindingSize']) {
      Object.defineProperty(GPUSupportedLimits.prototype, limit, { value: 256 });
    }
  });
  await expectFailure(app, /^FAIL Fell back to the CPU/);
});
