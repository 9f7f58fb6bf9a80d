import { abs, bitLength, div, dot, mul, ONE, type Real, sqrt } from './real.ts';

export const times = (matrix: Real[][], vector: Real[]): Real[] => matrix.map((row) => dot(row, vector));

export const submatrix = (matrix: Real[][], indices: number[]): Real[][] =>
  indices.map((i) => indices.map((j) => matrix[i][j]));

/** Solves a positive definite system by Gaussian elimination. */
export function solve(matrix: Real[][], rightSide: Real[]): Real[] {
  const size = rightSide.length;
  const rows = matrix.map((row, i) => [...row, rightSide[i]]);
  for (const [k, pivotRow] of rows.entries()) {
    if (pivotRow[k] <= 0n) throw new RangeError(`Column ${k} of the system depends on the earlier ones.`);
    for (const row of rows.slice(k + 1)) {
      const factor = div(row[k], pivotRow[k]);
      for (let j = k; j <= size; j++) row[j] -= mul(factor, pivotRow[j]);
    }
  }
  const solution = new Array<Real>(size).fill(0n);
  for (let k = size - 1; k >= 0; k--) solution[k] = div(rows[k][size] - dot(solution, rows[k]), rows[k][k]);
  return solution;
}

/** Zeroes entry (p, q) of a symmetric matrix, in place, by a plane rotation, which turns the vectors too. */
function rotate(a: Real[][], vectors: Real[][], p: number, q: number): void {
  const cotangent = div(a[q][q] - a[p][p], 2n * a[p][q]);
  const tangent = div(cotangent < 0n ? -ONE : ONE, abs(cotangent) + sqrt(ONE + mul(cotangent, cotangent)));
  const cosine = div(ONE, sqrt(ONE + mul(tangent, tangent)));
  const sine = mul(tangent, cosine);
  const shift = mul(tangent, a[p][q]);
  a[p][p] -= shift;
  a[q][q] += shift;
  a[p][q] = a[q][p] = 0n;
  for (const [k, row] of a.entries()) {
    if (k === p || k === q) continue;
    const [left, right] = [row[p], row[q]];
    row[p] = a[p][k] = mul(cosine, left) - mul(sine, right);
    row[q] = a[q][k] = mul(sine, left) + mul(cosine, right);
  }
  for (const [k, left] of vectors[p].entries()) {
    const right = vectors[q][k];
    vectors[p][k] = mul(cosine, left) - mul(sine, right);
    vectors[q][k] = mul(sine, left) + mul(cosine, right);
  }
}

/** Eigenpairs of a positive semidefinite matrix, largest first, each to about 1e-24 of itself, by Jacobi's method. */
export function eigenpairs(matrix: Real[][], withVectors = true): { value: Real; vector: Real[] }[] {
  const a = matrix.map((row) => [...row]);
  const vectors = a.map((row, i) => (withVectors ? row.map((_, j) => (i === j ? ONE : 0n)) : []));
  for (let rotated = true; rotated; ) {
    rotated = false;
    for (let p = 0; p < a.length; p++) {
      for (let q = p + 1; q < a.length; q++) {
        const negligible = 2 * bitLength(a[p][q]) + 168 < bitLength(a[p][p]) + bitLength(a[q][q]);
        if (negligible || abs(a[p][q]) <= 1024n) continue;
        rotate(a, vectors, p, q);
        rotated = true;
      }
    }
  }
  return vectors.map((vector, i) => ({ value: a[i][i], vector })).sort((x, y) => (x.value < y.value ? 1 : -1));
}

export function eigenvalues(matrix: Real[][]): Real[] {
  return eigenpairs(matrix, false).map(({ value }) => value);
}
