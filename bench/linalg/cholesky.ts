import type { Dense } from './dense.ts';

/** Solves Aw = b from the symmetric [A b; bᵀ ·], in place. Gives NaN if A is not positive definite. */
export function solveBordered({ data, cols }: Dense): Float64Array {
  const size = cols - 1;
  // Factoring the border's row along with A is the forward substitution.
  for (let i = 0; i <= size; i++) {
    for (let j = 0; j <= i && j < size; j++) {
      let sum = data[i * cols + j];
      for (let k = 0; k < j; k++) sum -= data[i * cols + k] * data[j * cols + k];
      data[i * cols + j] = i === j ? Math.sqrt(sum) : sum / data[j * cols + j];
    }
  }
  const w = data.slice(size * cols, size * cols + size);
  for (let i = size - 1; i >= 0; i--) {
    w[i] /= data[i * cols + i];
    for (let k = 0; k < i; k++) w[k] -= data[i * cols + k] * w[i];
  }
  return w;
}
