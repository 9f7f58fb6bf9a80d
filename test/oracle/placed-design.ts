// The documented formulas of the bases, in exact arithmetic and by other routes than the library's.
import type { Basis, BsplineBasis } from 'gramian';
import { range } from '../support/arrays.ts';
import { abs, div, dot, exp, max, mul, ONE, POINT, type Real, real, sum, toNumber } from './real.ts';

/** Series are cut to this many bits past the point, which keeps the Gram's integers short. */
const BITS = 256n;
const UNIT = 1n << BITS;

function arctanOfInverse(n: bigint): bigint {
  let total = 0n;
  for (let power = UNIT / n, k = 1n; power !== 0n; power /= -n * n, k += 2n) total += power / k;
  return total;
}

const TWO_PI = 32n * arctanOfInverse(5n) - 8n * arctanOfInverse(239n);

function cosineOfTurns(turns: Real): Real {
  const angle = (((turns % ONE) >> (POINT - BITS)) * TWO_PI) / UNIT;
  const square = (angle * angle) / UNIT;
  let total = 0n;
  for (let term = UNIT, k = 2n; term !== 0n; term = -((term * square) >> BITS) / (k * (k - 1n)), k += 2n) total += term;
  return total << (POINT - BITS);
}

/** The products of `size` factors, from input `from` on. */
function products(x: Real[], size: number, from: number, distinct: boolean): Real[] {
  if (size === 0) return [ONE];
  return x.flatMap((value, j) =>
    j < from ? [] : products(x, size - 1, distinct ? j + 1 : j, distinct).map((rest) => mul(value, rest)),
  );
}

function splines({ degree = 3, extrapolation, complete, ...placed }: BsplineBasis): (x: Real[]) => Real[] {
  const knots = placed.knots as number[];
  const last = knots.length - 1;
  const t = [
    ...range(degree, (i) => knots[0] - (degree - i) * (knots[1] - knots[0])),
    ...knots,
    ...range(degree, (i) => knots[last] + (i + 1) * (knots[last] - knots[last - 1])),
  ].map(real);
  const [least, greatest] = [t[degree], t[degree + last]];
  return ([x]) => {
    const inside = max(least, -max(-x, -greatest));
    const interval = t.findLastIndex((knot) => knot <= inside && knot < greatest);
    const value = (i: number, p: number, at: Real): Real => {
      if (interval < i || interval > i + p) return 0n;
      if (p === 0) return ONE;
      const rising = ((at - t[i]) * value(i, p - 1, at)) / (t[i + p] - t[i]);
      return rising + ((t[i + p + 1] - at) * value(i + 1, p - 1, at)) / (t[i + p + 1] - t[i + 1]);
    };
    const slope = (i: number) =>
      BigInt(degree) *
      (div(value(i, degree - 1, inside), t[i + degree] - t[i]) -
        div(value(i + 1, degree - 1, inside), t[i + degree + 1] - t[i + 1]));
    return range(last + degree - (complete ? 0 : 1), (i) => {
      const level = value(i, degree, extrapolation === 'continue' ? x : inside);
      return extrapolation === 'linear' && degree > 0 && abs(x - inside) > 0n
        ? level + mul(slope(i), x - inside)
        : level;
    });
  };
}

/** The functions of a basis whose centres, knots and frequencies are all spelt out, as in a model. */
export function placedFunctions(basis: Basis): (x: Real[]) => Real[] {
  switch (basis.kind) {
    case 'identity':
      return (x) => x;
    case 'polynomial':
      return (x) => range(basis.degree, (k) => products(x, k + 1, 0, !!basis.interactionsOnly)).flat();
    case 'gaussian': {
      const centers = (basis.centers ?? []).map((center) => center.map(real));
      const widths = [basis.width ?? 0].flat().map(real);
      const factors = widths.map((width) => div(-ONE, 2n * mul(width, width)));
      const exponent = (x: Real[], center: Real[]) =>
        sum(x.map((v, j) => mul(factors[j] ?? factors[0], mul(v - center[j], v - center[j]))));
      return (x) => centers.map((center) => exp(exponent(x, center)));
    }
    case 'sigmoid': {
      const centers = (basis.centers ?? []).flat().map(real);
      const factor = div(-ONE, real(basis.width as number));
      // Cut to 512 bits past the point, which keeps the Gram's integers short.
      return ([x]) => centers.map((center) => (div(ONE, ONE + exp(mul(factor, x - center))) >> 768n) << 768n);
    }
    case 'bspline':
      return splines(basis);
    case 'fourier':
      return ([x]) =>
        range(basis.harmonics, (k) => div(BigInt(k + 1) * x, real(basis.period))).flatMap((turns) => [
          cosineOfTurns(turns - ONE / 4n),
          cosineOfTurns(turns),
        ]);
    case 'randomFourier': {
      const amplitude = real(Math.sqrt(2 / basis.count));
      const [frequencies, phases] = [
        (basis.frequencies ?? []).map((row) => row.map(real)),
        (basis.phases ?? []).map(real),
      ];
      return (x) => frequencies.map((row, j) => mul(amplitude, cosineOfTurns(dot(row, x) + phases[j])));
    }
    case 'custom':
      return (x) => {
        const values = basis.evaluate?.(Float64Array.from(x, toNumber)) ?? [];
        return Array.from(typeof values === 'number' ? [values] : values, real);
      };
    case 'join': {
      const parts = basis.parts.map(({ basis: own, inputs = [] }) => ({ inputs, evaluate: placedFunctions(own) }));
      return (x) => parts.flatMap(({ inputs, evaluate }) => evaluate(inputs.map((input) => x[input])));
    }
  }
}
