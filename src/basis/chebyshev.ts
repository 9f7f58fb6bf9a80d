// Changes of polynomial basis, in wide arithmetic. Each is a lower-triangular square of side degree + 1,
// whose row k holds polynomial k of one family in terms of polynomials 0 … degree of another.
import { addScaledWide, Wide, type WideArray, wideArray } from '../base/wide.js';

type Family = 'power' | 'chebyshev';

/** Adds factor·v·(row `from`) to the row after it, where v is the variable of the family that the rows are written in. */
function addTimesVariable(rows: WideArray, from: number, side: number, family: Family, factor: Wide): void {
  const to = from + side;
  if (family === 'power') {
    addScaledWide(rows, to + 1, rows, from, side - 1, factor.hi, factor.lo);
    return;
  }
  // v·T₀ = T₁, and v·Tₖ = (Tₖ₋₁ + Tₖ₊₁)/2.
  addScaledWide(rows, to + 1, rows, from, 1, factor.hi, factor.lo);
  addScaledWide(rows, to + 2, rows, from + 1, side - 2, factor.hi / 2, factor.lo / 2);
  addScaledWide(rows, to, rows, from + 1, side - 1, factor.hi / 2, factor.lo / 2);
}

/** The `wanted` polynomials of u = slope·v + offset, written in the `given` polynomials of v. */
export function rewrite(wanted: Family, given: Family, degree: number, slope: Wide, offset: Wide): WideArray {
  const side = degree + 1;
  const rows = wideArray(side * side);
  rows.hi[0] = 1;
  for (let k = 0; k < degree; k++) {
    const recurs = wanted === 'chebyshev' && k > 0;
    const gain = recurs ? 2 : 1;
    addTimesVariable(rows, k * side, side, given, new Wide(gain * slope.hi, gain * slope.lo));
    addScaledWide(rows, (k + 1) * side, rows, k * side, side, gain * offset.hi, gain * offset.lo);
    if (recurs) addScaledWide(rows, (k + 1) * side, rows, (k - 1) * side, side, -1);
  }
  return rows;
}
