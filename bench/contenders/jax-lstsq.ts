import { numpy as np } from '@jax-js/jax';
import type { LinearProblem } from '../problems/problem.ts';
import type { Contender } from './contender.ts';
import { startJax } from './engines/jax.ts';
import { designOf, estimateMeans } from './hand-written/design.ts';

/** jax-js's own solver on WebGPU, given [Φ − μ, 1] in f32. It takes no weights, and fails under `jit`. */
export const jaxLstsq: Contender = {
  start: () => startJax('webgpu'),
  prepare: (problem) => async () => {
    const { x, y, basis } = problem as LinearProblem;
    const design = designOf(x, basis);
    const { rows, size } = design;
    const shift = estimateMeans(design);
    const phi = new Float32Array(rows * (size + 1));
    for (let i = 0, at = 0; i < rows; i++, at += size + 1) {
      design.write(i, shift, phi, at);
      phi[at + size] = 1;
    }
    const targets = np.array(new Float32Array(y), { shape: [rows, 1] });
    const solution = await np.linalg.lstsq(np.array(phi, { shape: [rows, size + 1] }), targets).data();
    const coefficients = Float64Array.from(solution.subarray(0, size));
    const intercept = coefficients.reduce((sum, value, j) => sum - value * shift[j], solution[size]);
    return { fit: design.restore({ intercept, coefficients }) };
  },
};
