import { EigenvalueDecomposition, Matrix as MlMatrix } from 'ml-matrix';
import { addScaled, type Dense, dot, rowOf, zeros } from './dense.ts';
import { multiply, multiplyTransposed } from './products.ts';

/** Modified Gram–Schmidt, in place. */
export function orthonormaliseRows(matrix: Dense): Dense {
  for (let i = 0; i < matrix.rows; i++) {
    const row = rowOf(matrix, i);
    for (let j = 0; j < i; j++) addScaled(row, -dot(row, rowOf(matrix, j)), rowOf(matrix, j));
    const scale = 1 / Math.sqrt(dot(row, row));
    for (let k = 0; k < row.length; k++) row[k] *= scale;
  }
  return matrix;
}

/** The largest eigenvalues of a symmetric matrix, with their eigenvectors as rows. */
export function topEigenpairs({ data, rows }: Dense, count: number): { values: Float64Array; vectors: Dense } {
  const eigen = new EigenvalueDecomposition(MlMatrix.from1DArray(rows, rows, data), { assumeSymmetric: true });
  const vectors = zeros(count, rows);
  for (let k = 0; k < count; k++) rowOf(vectors, k).set(eigen.eigenvectorMatrix.getColumn(rows - 1 - k));
  return { values: Float64Array.from(eigen.realEigenvalues).reverse().slice(0, count), vectors };
}

/** The best eigenpairs of C within the span of `basis`'s orthonormal rows, given `image` = basis·C. */
export function rayleighRitz(basis: Dense, image: Dense, count: number): { values: Float64Array; vectors: Dense } {
  const { values, vectors } = topEigenpairs(multiplyTransposed(basis, image), count);
  return { values, vectors: multiply(vectors, basis) };
}
