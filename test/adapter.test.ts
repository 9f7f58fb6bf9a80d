// The library remembers its own adapter, so each test loads it afresh, under a made-up navigator.
import { afterEach, expect, test, vi } from 'vitest';
import { runtimeGpu } from './support/gpu.ts';

const real = await runtimeGpu();

async function libraryWith(answer: (options: GPURequestAdapterOptions) => Promise<GPUAdapter | null>) {
  const requestAdapter = vi.fn(answer);
  const { wgslLanguageFeatures } = real;
  vi.stubGlobal('navigator', { gpu: { requestAdapter, wgslLanguageFeatures }, hardwareConcurrency: 1 });
  vi.resetModules();
  return { ...(await import('gramian')), requestAdapter };
}

afterEach(() => {
  vi.unstubAllGlobals();
  vi.useRealTimers();
});

function problem(rows: number, cols: number) {
  const x = { data: new Float32Array(rows * cols).map(Math.random), rows, cols };
  return [x, Float64Array.from({ length: rows }, (_, row) => x.data[row * cols] + Math.random())] as const;
}

test("'auto' asks for an adapter only when a job could repay starting a GPU", async () => {
  const { fitLinear, randomFourier, requestAdapter } = await libraryWith(async () => null);
  for (let repeat = 0; repeat < 10; repeat++) await fitLinear(...problem(10_000, 128));
  expect(requestAdapter).not.toHaveBeenCalled();
  const basis = randomFourier({ count: 512, width: 1 });
  // On one thread, so that the job is as long on any machine.
  const options = { basis, alpha: 1, tolerance: 1e-2, threads: 1 };
  const { diagnostics } = await fitLinear(...problem(100_000, 8), options);
  expect(requestAdapter).toHaveBeenCalled();
  expect(diagnostics.backend).toBe('cpu');
});

test('where there is only compatibility mode, fits and predictions run in it', async () => {
  const { fitLinear, polynomial } = await libraryWith(async (options) =>
    options.featureLevel === 'compatibility' ? real.requestAdapter(options) : null,
  );
  const options = { backend: 'webgpu' } as const;
  const model = await fitLinear([0, 1, 2, 3], [1, 2, 5, 10], { ...options, basis: polynomial({ degree: 2 }) });
  expect(model.diagnostics.backend).toBe('webgpu');
  expect((await model.predict([1.5], options))[0]).toBeCloseTo(3.25, 5);
});

test("a driver that never answers gives 'webgpu' a clear error", async () => {
  const { fitLinear, requestAdapter } = await libraryWith(() => new Promise(() => {}));
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const failure = fitLinear([1, 2, 3], [2, 4, 7], { backend: 'webgpu' }).catch((error) => error);
  await vi.waitFor(() => expect(requestAdapter).toHaveBeenCalled());
  await vi.advanceTimersByTimeAsync(20_000);
  expect(await failure).toMatchObject({ code: 'NO_WEBGPU', message: expect.stringContaining('does not answer') });
});
