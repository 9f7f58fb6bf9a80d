/** A number held as the unevaluated sum of two floats, good to about 31 digits. */
export type Wide = readonly [high: number, low: number];

const SPLITTER = 2 ** 27 + 1;

/** The leading 26 bits: products of such halves are exact. */
export function upperHalf(a: number): number {
  const scaled = SPLITTER * a;
  return scaled - (scaled - a);
}

/** What rounding dropped from `sum` = a + b. */
export function sumError(a: number, b: number, sum: number): number {
  const fromB = sum - a;
  return a - (sum - fromB) + (b - fromB);
}

/** What rounding dropped from `product` = a·b, given each factor's `upperHalf`. */
export function productError(a: number, aUpper: number, b: number, bUpper: number, product: number): number {
  const aLower = a - aUpper;
  const bLower = b - bUpper;
  return aUpper * bUpper - product + aUpper * bLower + aLower * bUpper + aLower * bLower;
}

function normalise(a: number, b: number): Wide {
  const sum = a + b;
  return [sum, sumError(a, b, sum)];
}

export function add(a: Wide, b: Wide): Wide {
  const sum = a[0] + b[0];
  return normalise(sum, sumError(a[0], b[0], sum) + a[1] + b[1]);
}

export function subtract(a: Wide, b: Wide): Wide {
  return add(a, [-b[0], -b[1]]);
}

export function times(a: Wide, b: Wide): Wide {
  const product = a[0] * b[0];
  const error = productError(a[0], upperHalf(a[0]), b[0], upperHalf(b[0]), product);
  return normalise(product, error + a[0] * b[1] + a[1] * b[0]);
}

export function divide(a: Wide, b: Wide): Wide {
  const estimate = a[0] / b[0];
  return normalise(estimate, subtract(a, times(b, [estimate, 0]))[0] / b[0]);
}
