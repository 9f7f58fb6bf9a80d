import { copyOf, floats } from './floats.js';

/** Numbers of about 32 digits: entry i is the unevaluated sum hi[i] + lo[i]. */
export interface WideArray {
  readonly hi: Float64Array;
  readonly lo: Float64Array;
}

export function wideArray(length: number): WideArray {
  return { hi: floats(length), lo: floats(length) };
}

export function widen(values: Float64Array): WideArray {
  return { hi: values, lo: floats(values.length) };
}

export function copyWide(values: WideArray, start = 0, length = values.hi.length - start): WideArray {
  return { hi: copyOf(values.hi, start, length), lo: copyOf(values.lo, start, length) };
}

/** a·b − product exactly, where product is the rounded a·b. */
export function productError(a: number, b: number, product: number): number {
  const spreadA = a * 134217729;
  const spreadB = b * 134217729;
  const a1 = spreadA - (spreadA - a);
  const b1 = spreadB - (spreadB - b);
  return a1 * b1 - product + a1 * (b - b1) + (a - a1) * b1 + (a - a1) * (b - b1);
}

/** A double-double register. Its methods change it and return it, so that loops allocate nothing. */
export class Wide {
  // Starting as fractions makes engines store both fields as doubles from the first.
  hi = 0.5;
  lo = 0.5;

  constructor(hi = 0, lo = 0) {
    this.set(hi, lo);
  }

  set(hi: number, lo = 0): this {
    this.hi = hi;
    this.lo = lo;
    return this;
  }

  load(from: WideArray, index: number): this {
    return this.set(from.hi[index], from.lo[index]);
  }

  store(to: WideArray, index: number): this {
    to.hi[index] = this.hi;
    to.lo[index] = this.lo;
    return this;
  }

  add(hi: number, lo = 0): this {
    const sum = this.hi + hi;
    const part = sum - this.hi;
    return this.normalize(sum, this.hi - (sum - part) + (hi - part) + (this.lo + lo));
  }

  addProduct(aHi: number, aLo: number, bHi: number, bLo: number): this {
    const product = aHi * bHi;
    return this.add(product, productError(aHi, bHi, product) + (aHi * bLo + aLo * bHi));
  }

  /** Adds sign·Σ a[aStart + i]·b[bStart + i] over `length` terms. */
  addDot(a: WideArray, aStart: number, b: WideArray, bStart: number, length: number, sign: 1 | -1 = 1): this {
    const { hi: aHi, lo: aLo } = a;
    const { hi: bHi, lo: bLo } = b;
    let hi = this.hi;
    let lo = this.lo;
    for (let i = 0; i < length; i++) {
      const left = sign * aHi[aStart + i];
      const right = bHi[bStart + i];
      const product = left * right;
      const sum = hi + product;
      const part = sum - hi;
      const small = productError(left, right, product) + (left * bLo[bStart + i] + sign * aLo[aStart + i] * right);
      lo += hi - (sum - part) + (product - part) + small;
      hi = sum;
    }
    return this.set(hi).add(lo);
  }

  multiply(hi: number, lo = 0): this {
    const product = this.hi * hi;
    return this.normalize(product, productError(this.hi, hi, product) + (this.hi * lo + this.lo * hi));
  }

  divide(hi: number, lo = 0): this {
    const quotient = this.hi / hi;
    return this.normalize(quotient, this.addProduct(-quotient, 0, hi, lo).hi / hi);
  }

  sqrt(): this {
    const root = Math.sqrt(this.hi);
    return this.normalize(root, this.addProduct(-root, 0, root, 0).hi / (2 * root));
  }

  private normalize(large: number, small: number): this {
    this.hi = large + small;
    this.lo = small - (this.hi - large);
    return this;
  }
}

/** to[toStart + i] += factor·from[fromStart + i] over `length` entries. */
export function addScaledWide(
  to: WideArray,
  toStart: number,
  from: WideArray,
  fromStart: number,
  length: number,
  factorHi: number,
  factorLo = 0,
): void {
  const { hi: toHi, lo: toLo } = to;
  const { hi: fromHi, lo: fromLo } = from;
  // This is `addProduct`, which takes twice as long through a register's fields.
  for (let i = toStart, j = fromStart; i < toStart + length; i++, j++) {
    const before = toHi[i];
    const value = fromHi[j];
    const product = factorHi * value;
    const lost = productError(factorHi, value, product) + (factorHi * fromLo[j] + factorLo * value);
    const sum = before + product;
    const part = sum - before;
    const small = before - (sum - part) + (product - part) + (toLo[i] + lost);
    toHi[i] = sum + small;
    toLo[i] = small - (sum + small - sum);
  }
}
