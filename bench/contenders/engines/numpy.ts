import { configureWasm, matmul, type NDArrayCore, zeros } from 'numpy-ts/core';
import { type Dense, type Floats, type Matrix, transposeInto } from '../../linalg/dense.ts';
import { addInto, cpuBlockRows, type Engine } from './engine.ts';

/** Past its default of 256 MiB, numpy-ts falls back to JavaScript without saying so. */
const MEMORY_BYTES = 2 ** 30;

const dataOf = (array: NDArrayCore) => array.data as Floats;

/** Copies the product out of WebAssembly memory, and frees it and the temporary operand. */
function productFreeing(temporary: NDArrayCore, a: NDArrayCore, b: NDArrayCore): Floats {
  const product = matmul(a, b);
  const data = dataOf(product).slice();
  product.dispose();
  temporary.dispose();
  return data;
}

/** Operands are written straight into WebAssembly memory and transposed by hand: `.T` leaves the SIMD path. */
export function numpyEngine(dtype: 'float32' | 'float64'): Engine {
  function uploadTransposed({ data, rows, cols }: Matrix<Floats>): NDArrayCore {
    const result = zeros([cols, rows], dtype);
    transposeInto(data, rows, cols, dataOf(result));
    return result;
  }

  return {
    start: async () => configureWasm({ maxMemory: MEMORY_BYTES }),
    blockRows: cpuBlockRows,
    block(rows, width) {
      const [block, flipped] = [zeros([rows, width], dtype), zeros([width, rows], dtype)];
      return {
        data: dataOf(block),
        addGramTo(total) {
          transposeInto(dataOf(block), rows, width, dataOf(flipped));
          const gram = matmul(flipped, block);
          addInto(total, dataOf(gram));
          gram.dispose();
        },
        dispose() {
          block.dispose();
          flipped.dispose();
        },
      };
    },
    hold(rows, cols, fill) {
      const x = zeros([rows, cols], dtype);
      fill(dataOf(x));
      function project(w: Dense): Floats {
        const vectors = uploadTransposed(w);
        return productFreeing(vectors, x, vectors);
      }
      return {
        project,
        timesGram(w) {
          const scores = uploadTransposed({ data: project(w), rows, cols: w.rows });
          return productFreeing(scores, scores, x);
        },
        dispose: () => x.dispose(),
      };
    },
  };
}
