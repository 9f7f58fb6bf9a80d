import { defaultDevice, init, jit, numpy as np } from '@jax-js/jax';
import type { Dense } from '../../linalg/dense.ts';
import { addInto, cpuBlockRows, type Engine, filledFloat32, gpuBlockRows, RUN_ROWS } from './engine.ts';

type Device = 'wasm' | 'webgpu';

const gram = jit((block: np.Array) => np.matmul(block.ref.transpose(), block));
const batchedGram = jit((runs: np.Array) => np.matmul(np.matrixTranspose(runs.ref), runs));
const project = jit((x: np.Array, w: np.Array) => np.matmul(x, w.transpose()));
const timesGram = jit((x: np.Array, w: np.Array) => np.matmul(np.matmul(w, x.ref.transpose()), x));

const upload = ({ data, rows, cols }: Dense) => np.array(new Float32Array(data), { shape: [rows, cols] });
const download = (array: np.Array) => array.data() as Promise<Float32Array>;

/** Without `init`, jax-js stays on its slow reference backend. */
export async function startJax(device: Device): Promise<void> {
  if (!(await init(device)).includes(device)) throw new Error(`jax-js could not start its ${device} backend.`);
  defaultDevice(device);
}

export function jaxEngine(device: Device): Engine {
  return {
    start: () => startJax(device),
    blockRows: device === 'webgpu' ? gpuBlockRows : cpuBlockRows,
    block(rows, width) {
      const data = new Float32Array(rows * width);
      const blockGram =
        device === 'webgpu'
          ? () => batchedGram(np.array(data, { shape: [rows / RUN_ROWS, RUN_ROWS, width] })).sum(0)
          : () => gram(np.array(data, { shape: [rows, width] }));
      return { data, addGramTo: async (total) => addInto(total, await download(blockGram())) };
    },
    hold(rows, cols, fill) {
      const x = np.array(filledFloat32(rows * cols, fill), { shape: [rows, cols] });
      return {
        project: (w) => download(project(x.ref, upload(w))),
        timesGram: (w) => download(timesGram(x.ref, upload(w))),
        dispose: () => x.dispose(),
      };
    },
  };
}
