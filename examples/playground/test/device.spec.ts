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
  // A software adapter compiles every shader here.
  test.slow();
  await app.open('device');
  await expect(app.status).toHaveAttribute('data-state', 'done', { timeout: 300_000 });
  const verdict = onGpu
    ? 'All 36 checks passed on WebGPU and the CPU.'
    : 'All 18 checks passed on the CPU. There is no WebGPU';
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
  for (const name of ['One-pass fit', 'PCA of embeddings', 'Logistic fit']) {
    const timings = [...report.matchAll(new RegExp(`^${name}.* on \\w+: ([\\d,]+) rows in [\\d.]+ m?s`, 'gm'))];
    expect(timings.map(([, rows]) => rows)).toEqual(Array(onGpu ? 2 : 1).fill(timings[0][1]));
    expect(new RegExp(`^${name}.*: WebGPU is [\\d.]+ times`, 'm').test(report)).toBe(onGpu);
  }
});

test('fails if the GPU gives a slightly wrong answer @gpu', async ({ app }) => {
  await app.inWorker(() => {
    const write = GPUQueue.prototype.writeBuffer;
    GPUQueue.prototype.writeBuffer = function (buffer, offset, data, start, size) {
      const bytes = (data as Uint8Array).slice();
      // One bit of one value, in each block of rows. The library's own probe has fewer bytes, and passes.
      if (bytes.length > 200_000) bytes[4006] ^= 0x08;
      return write.call(this, buffer, offset, bytes, start, size);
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
  await expectFailure(app, /^FAIL Finished on the CPU: /);
});

/** Moves the page's clock on, once the worker has had the time to hang in this stage. */
async function outwait({ page, status }: Playground, stage: string) {
  await expect(status.locator('.stage')).toHaveText(stage);
  await page.clock.fastForward(60_000);
}

const reportOf = ({ page }: Playground) => page.getByRole('region', { name: 'Report' });

test('gives a report, and checks the CPU, if the GPU never answers @gpu', async ({ app, page }) => {
  await page.clock.install();
  await app.inWorker(() => {
    GPUAdapter.prototype.requestDevice = () => new Promise(() => {});
  });
  await app.open('device');
  await outwait(app, 'Least squares');
  await outwait(app, 'Correlated columns');
  await app.reaches('done');
  for (const words of [
    '2 of 20 checks failed. The GPU hung twice',
    'Least squares, to 1e-4 on WebGPU: FAIL No answer in 60 s.',
    'PCA gradient, to 1e-4 on CPU: pass',
  ])
    await expect(reportOf(app)).toContainText(words);
});

test('gives a report if asking for the GPU hangs, and on Cancel', async ({ app, page }) => {
  await page.clock.install();
  await app.inWorker(() => {
    GPU.prototype.requestAdapter = () => new Promise(() => {});
  });
  await app.open('device');
  await outwait(app, 'Asking for the GPU');
  await expect(reportOf(app)).toContainText('Least squares, to 1e-4 on CPU: pass');
  await page.getByRole('button', { name: 'Cancel' }).click();
  await expect(reportOf(app)).toContainText('Asking for the GPU failed: No answer in 60 s. Not finished.');
  await page.getByRole('button', { name: 'Copy the report' }).click({ trial: true });
});

test('gives a report if asking for the GPU throws', async ({ app }) => {
  await app.inWorker(() => {
    GPU.prototype.requestAdapter = () => Promise.reject(new Error('The driver is gone.'));
  });
  await app.open('device');
  await expect(reportOf(app)).toContainText('Asking for the GPU failed: The driver is gone.');
  await expect(reportOf(app)).toContainText('PCA gradient, to 1e-4 on CPU: pass');
});
