import type { Contender } from './contender.ts';
import type { Engine } from './engines/engine.ts';

async function handWritten(engine: Engine): Promise<Contender> {
  return (await import('./hand-written/index.ts')).handWritten(engine);
}

/** Imported on demand, so that a process loads only the library that it times. */
export const CONTENDERS = {
  gramian: async () => (await import('./gramian.ts')).gramian,
  plain: async () => handWritten((await import('./engines/plain.ts')).plainEngine),
  'power-sums': async () => (await import('./hand-written/power-sums.ts')).powerSums,
  'numpy-ts-f32': async () => handWritten((await import('./engines/numpy.ts')).numpyEngine('float32')),
  'numpy-ts-f64': async () => handWritten((await import('./engines/numpy.ts')).numpyEngine('float64')),
  'jax-wasm': async () => handWritten((await import('./engines/jax.ts')).jaxEngine('wasm')),
  'jax-webgpu': async () => handWritten((await import('./engines/jax.ts')).jaxEngine('webgpu')),
  'jax-webgpu-lstsq': async () => (await import('./jax-lstsq.ts')).jaxLstsq,
  'tfjs-wasm': async () => handWritten(await (await import('./engines/tfjs.ts')).tfjsEngine('wasm')),
  'tfjs-webgpu': async () => handWritten(await (await import('./engines/tfjs.ts')).tfjsEngine('webgpu')),
  'ml-regression': async () => (await import('./ml-regression.ts')).mlRegression,
} satisfies Record<string, () => Promise<Contender>>;

export type ContenderName = keyof typeof CONTENDERS;
