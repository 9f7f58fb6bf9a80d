import { abs, div, ONE, POINT, type Real, real, sqrt, sum } from './real.ts';

export interface ExactMoments {
  /** Rows with a positive weight. */
  count: number;
  weightSum: Real;
  /** Zeros when the moments are not centred. */
  mean: Real[];
  /** Σ sᵢ (aᵢ − mean)(aᵢ − mean)ᵀ. */
  products: Real[][];
}

/** A column's entries are `integers` · 2^`exponent`. Without their common trailing zeros they multiply quickly. */
function compact(column: Real[]): { integers: bigint[]; exponent: bigint } {
  const union = column.reduce((bits, value) => bits | value, ONE);
  const zeros = BigInt((union & -union).toString(2).length - 1);
  return { integers: column.map((value) => value >> zeros), exponent: zeros - POINT };
}

export function exactMoments(rows: Real[][], center: boolean, weights = rows.map(() => 1)): ExactMoments {
  const s = compact(weights.map(real));
  const columns = rows[0].map((_, j) => compact(rows.map((row) => row[j])));
  const weighted = columns.map(({ integers }) => integers.map((value, i) => value * s.integers[i]));
  const totalWeight = sum(s.integers);
  const totals = weighted.map((column) => (center ? sum(column) : 0n));

  const products = columns.map(() => new Array<Real>(columns.length));
  for (const [a, left] of weighted.entries()) {
    for (const [b, right] of columns.slice(0, a + 1).entries()) {
      let raw = 0n;
      for (let i = 0; i < left.length; i++) raw += left[i] * right.integers[i];
      // Centred in integers, so a constant column gives exactly zero.
      const centred = raw * totalWeight - totals[a] * totals[b];
      const exponent = s.exponent + columns[a].exponent + right.exponent;
      products[a][b] = products[b][a] = (centred << (POINT + exponent)) / totalWeight;
    }
  }
  return {
    count: weights.filter((weight) => weight > 0).length,
    weightSum: totalWeight << (POINT + s.exponent),
    mean: totals.map((total, j) => div(total, totalWeight << -columns[j].exponent)),
    products,
  };
}

/** By the rank rule, which allows four roundings. Light rows can lie far off and still leave so small a deviation. */
export function isConstant(column: number, moments: ExactMoments, rows: Real[][], weights?: number[]): boolean {
  const mean = moments.mean[column];
  const deviation = sqrt(div(moments.products[column][column], moments.weightSum));
  const isNear = (row: Real[], i: number) => weights?.[i] === 0 || abs(row[column] - mean) <= abs(mean) >> 48n;
  return deviation <= abs(mean) >> 51n && rows.every(isNear);
}

/** The matrix with a unit diagonal, except that a zero row stays zero. */
export function correlations(products: Real[][], norms: Real[]): Real[][] {
  return products.map((row, a) => row.map((value, b) => (value === 0n ? 0n : div(div(value, norms[a]), norms[b]))));
}
