import { copyOf, floats } from '../../base/floats.js';
import { roundUp } from '../../base/numbers.js';
import { inStretches, STEP_WORK, type Steps } from '../../base/steps.js';
import { type WideArray, widen } from '../../base/wide.js';
import { cholesky } from '../../linalg/cholesky.js';
import { writeAll } from '../../linalg/copies.js';
import type { Factor } from '../../linalg/triangle.js';
import type { SecondMoments } from '../../moments/second-moments.js';
import { Workspace } from '../../simd/workspace.js';

/** The steps of a kernel's pass over `count` rows of that length. */
export function overRows(count: number, pass: (start: number, end: number) => void): Steps<void> {
  return inStretches(count, pass, Math.ceil((4 * STEP_WORK) / (count + 1)));
}

/** An elastic net's matrix in float64, which stays in WebAssembly memory for a whole path. */
export class PlainMatrix {
  readonly space = Workspace.borrow();
  readonly kernels = this.space.kernels;
  readonly address: number;
  /** Room for three vectors. */
  readonly vectors: number[];
  private square = { address: 0, length: 0 };

  static *of({ matrix, size }: SecondMoments): Steps<PlainMatrix> {
    const plain = new PlainMatrix(size);
    yield* writeAll(plain.space, matrix.hi, plain.address);
    return plain;
  }

  private constructor(readonly size: number) {
    this.address = this.space.allocate(size * size);
    this.vectors = [size, size, size].map((length) => this.space.allocate(length));
  }

  /** Room for `count` rows of that length, rounded up to even. It replaces the last. */
  scratch(count: number): number {
    if (count > this.square.length) {
      const length = roundUp(Math.min(2 * count, this.size), 2);
      this.square = { address: this.space.allocate(length * length), length };
    }
    return this.square.address;
  }

  /** The matrix times a vector, at a cost in proportion to the vector's non-zero entries. */
  *times({ hi }: WideArray): Steps<WideArray> {
    const { space, size, kernels, address } = this;
    const [factors, sums] = this.vectors;
    space.f64.set(hi, factors / 8);
    space.clear(sums, size);
    yield* overRows(size, (start, end) => kernels.addRows(address, size, factors, sums, start, end));
    return widen(copyOf(space.f64, sums / 8, size));
  }

  /** The factor on these columns. The ridge is added to their diagonal, and then the damping, as a share of it. */
  *factor(columns: readonly number[], ridge: number, damping: number): Steps<Factor | undefined> {
    const { size } = this;
    const matrix = this.space.f64.subarray(this.address / 8);
    const diagonal = floats(size - 1);
    for (const j of columns) diagonal[j] = (matrix[j * (size + 1)] + ridge) * (1 + damping);
    const exchange = () => {
      for (let j = 0; j < diagonal.length; j++) {
        const own = matrix[j * (size + 1)];
        matrix[j * (size + 1)] = diagonal[j];
        diagonal[j] = own;
      }
    };
    exchange();
    const factor = yield* cholesky(matrix, size, diagonal.length);
    exchange();
    return factor;
  }
}
