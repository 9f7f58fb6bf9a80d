import wasmUrl from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-simd.wasm?url&inline';
import * as tf from '@tensorflow/tfjs-core';
import type { Dense } from '../../linalg/dense.ts';
import { addInto, cpuBlockRows, type Engine, filledFloat32, gpuBlockRows, RUN_ROWS } from './engine.ts';

type Backend = 'wasm' | 'webgpu';

/** tfjs wants all three names. It asks only for the SIMD binary where there is SIMD and no threads. */
const WASM_URLS = {
  'tfjs-backend-wasm.wasm': wasmUrl,
  'tfjs-backend-wasm-simd.wasm': wasmUrl,
  'tfjs-backend-wasm-threaded-simd.wasm': wasmUrl,
};

const upload = ({ data, rows, cols }: Dense) => tf.tensor2d(new Float32Array(data), [rows, cols]);

async function evaluate(compute: () => tf.Tensor): Promise<Float32Array> {
  const result = tf.tidy(compute);
  const data = await result.data<'float32'>();
  result.dispose();
  return data;
}

async function register(backend: Backend): Promise<void> {
  if (backend === 'webgpu') await import('@tensorflow/tfjs-backend-webgpu');
  else (await import('@tensorflow/tfjs-backend-wasm')).setWasmPaths(WASM_URLS, true);
}

/** The WebAssembly backend is on its SIMD path only for plain 2-D products, so there `transposeA` is avoided. */
export async function tfjsEngine(backend: Backend): Promise<Engine> {
  await register(backend);
  const onGpu = backend === 'webgpu';

  function gram(data: Float32Array, rows: number, width: number): tf.Tensor {
    if (onGpu) {
      const runs = tf.tensor3d(data, [rows / RUN_ROWS, RUN_ROWS, width]);
      return tf.sum(tf.matMul(runs, runs, true), 0);
    }
    const block = tf.tensor2d(data, [rows, width]);
    return tf.matMul(tf.transpose(block), block);
  }

  return {
    async start() {
      tf.enableProdMode();
      if (!(await tf.setBackend(backend))) throw new Error(`tfjs could not start its ${backend} backend.`);
    },
    blockRows: onGpu ? gpuBlockRows : cpuBlockRows,
    block(rows, width) {
      const data = new Float32Array(rows * width);
      return { data, addGramTo: async (total) => addInto(total, await evaluate(() => gram(data, rows, width))) };
    },
    hold(rows, cols, fill) {
      const x = tf.tensor2d(filledFloat32(rows * cols, fill), [rows, cols]);
      const scores = (w: Dense) => tf.matMul(x, tf.transpose(upload(w)));
      // Products are fastest with the large matrix on the left, which repays transposing it once.
      let flipped: tf.Tensor | undefined;
      return {
        project: (w) => evaluate(() => scores(w)),
        timesGram(w) {
          flipped ??= tf.transpose(x);
          const left = flipped;
          return evaluate(() => tf.transpose(tf.matMul(left, scores(w))));
        },
        dispose: () => tf.dispose(flipped ? [x, flipped] : x),
      };
    },
  };
}
