import { Matrix, QrDecomposition } from 'ml-matrix';
import { range } from './arrays.ts';

const MODULUS = 2 ** 31 - 1;

/** Seeded test data, the same in every runtime. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = 1 + ((Math.imul(seed + 1, 0x9e3779b1) >>> 0) % (MODULUS - 1));
  }

  /** Two draws of a Lehmer generator, so that the value fills a float64's mantissa. */
  uniform(low = 0, high = 1): number {
    return low + ((high - low) * (this.next() + this.next() / MODULUS)) / MODULUS;
  }

  integer(below: number): number {
    return Math.floor(this.uniform(0, below));
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(this.uniform(0, 2 * Math.PI));
  }

  normalRows(rows: number, cols: number): number[][] {
    return range(rows, () => range(cols, () => this.normal()));
  }

  /** Shrinks independent columns by factors from 1 to `condition`, evenly in the logarithm, and rotates them. */
  mix(rows: number[][], condition: number): number[][] {
    const cols = rows[0].length;
    const factors = range(cols, (j) => condition ** (-j / Math.max(1, cols - 1)));
    const rotation = this.orthonormalColumns(new Matrix(this.normalRows(cols, cols)));
    return new Matrix(rows).mulRowVector(factors).mmul(rotation).to2DArray();
  }

  /** Rows whose sample covariance has these eigenvalues, to rounding, and zeros for the rest. */
  rowsWithSpectrum(rows: number, cols: number, variances: number[]): number[][] {
    const scores = this.orthonormalColumns(new Matrix(this.normalRows(rows, variances.length)).center('column'));
    const directions = this.orthonormalColumns(new Matrix(this.normalRows(cols, variances.length)));
    const lengths = variances.map((variance) => Math.sqrt(variance * (rows - 1)));
    return scores.mulRowVector(lengths).mmul(directions.transpose()).to2DArray();
  }

  /** A random linear function of each row, plus noise. */
  linearTarget(x: number[][], noise = 0.1): number[] {
    const w = x[0].map(() => this.normal());
    return x.map((row) => row.reduce((total, value, j) => total + w[j] * value, 1 + noise * this.normal()));
  }

  private next(): number {
    this.state = (this.state * 48271) % MODULUS;
    return this.state;
  }

  private orthonormalColumns(matrix: Matrix): Matrix {
    return new QrDecomposition(matrix).orthogonalMatrix;
  }
}
