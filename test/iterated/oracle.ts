// The optimum of an iterated fit to over 20 digits, by Newton's method in BigInt. The objectives are convex, so a point
// at which its step vanishes is the optimum, wherever it started.
import { solve } from '../oracle/linalg.ts';
import { abs, div, dot, exp, max, mul, ONE, type Real, real, sum, toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';

export interface IteratedProblem {
  family: 'binomial' | 'multinomial' | 'poisson' | 'gamma' | 'huber';
  x: number[][];
  /** For a multinomial fit, each row's class from 0. */
  y: number[];
  weights?: number[];
  offset?: number[];
  alpha?: number;
  intercept?: boolean;
  epsilon?: number;
}

/** One row's half loss, and its first two derivatives in its predictors. */
interface Terms {
  loss: Real;
  slopes: Real[];
  curvatures: Real[][];
}

/** One Newton step from float64's logarithm gives 30 digits. */
function log(a: Real): Real {
  const guess = real(Math.log(toNumber(a)));
  return guess + mul(a, exp(-guess)) - ONE;
}
const timesLog = (a: Real) => (a > 0n ? mul(a, log(a)) : 0n);

function termsOf({ family, epsilon = 1.35 }: IteratedProblem, target: number, etas: Real[]): Terms {
  const [y, [eta]] = [real(target), etas];
  const one = (loss: Real, slope: Real, curvature: Real) => ({ loss, slopes: [slope], curvatures: [[curvature]] });
  if (family === 'poisson') {
    const mean = exp(eta);
    return one(timesLog(y) - mul(y, eta) - y + mean, mean - y, mean);
  }
  if (family === 'gamma') {
    const ratio = mul(y, exp(-eta));
    return one(ratio - ONE - log(ratio), ONE - ratio, ratio);
  }
  if (family === 'huber') {
    const [scale, limit] = [etas[1], real(epsilon)];
    const z = div(y - eta, scale);
    const pull = abs(z) < limit ? z : z < 0n ? -limit : limit;
    const [loss, bend] = [mul(scale, ONE + mul(pull, 2n * z - pull)) / 2n, pull === z ? div(ONE, scale) : 0n];
    const curvatures = [ONE, z].map((a) => [ONE, z].map((b) => mul(bend, mul(a, b))));
    return { loss, slopes: [-pull, (ONE - mul(pull, pull)) / 2n], curvatures };
  }
  const scores = family === 'binomial' ? [eta, 0n] : etas;
  const shares = family === 'binomial' ? [y, ONE - y] : etas.map((_, k) => (k === target ? ONE : 0n));
  const top = max(...scores);
  const odds = scores.map((score) => exp(max(score - top, -800n * ONE)));
  const p = odds.map((each) => div(each, sum(odds))).slice(0, etas.length);
  return {
    loss: log(sum(odds)) + top - dot(shares, scores) + sum(shares.map(timesLog)),
    slopes: p.map((each, k) => each - shares[k]),
    curvatures: p.map((a, k) => p.map((b, l) => (k === l ? a : 0n) - mul(a, b))),
  };
}

export interface Optimum {
  /** For each class, or just once: the intercept, which may be 0, and then the coefficients. */
  terms: number[][];
  /** Huber's. */
  scale?: number;
  deviance: number;
  /** Each row's linear predictors, without its offset. */
  predictors: number[][];
  /** The root of each diagonal entry of the inverse Hessian, for the terms that are fitted. */
  standardErrors(): number[];
}

/** `start` has the form of `terms`. */
export function exactOptimum(problem: IteratedProblem, start: number[][], startScale?: number): Optimum {
  const { family, x, y, weights, offset, alpha = 0, intercept = true } = problem;
  const rows = x.map((row) => [...(intercept ? [ONE] : []), ...row.map(real)]);
  const width = rows[0].length;
  const blocks = start.length;
  let at = [...start.flatMap((terms) => terms.slice(Number(!intercept))), ...(startScale ? [startScale] : [])].map(
    real,
  );
  const predictorsOf = (row: Real[]) => range(blocks, (k) => dot(row, at.slice(k * width, (k + 1) * width)));
  const isPenalised = (i: number) => i < blocks * width && (!intercept || i % width > 0);
  for (let iteration = 0; iteration < 12; iteration++) {
    const gradient = at.map((value, i) => (isPenalised(i) ? mul(real(alpha), value) : 0n));
    const hessian = at.map((_, i) => at.map((_, j) => (i === j && isPenalised(i) ? real(alpha) : 0n)));
    let loss = 0n;
    for (const [r, row] of rows.entries()) {
      const etas = [...predictorsOf(row).map((eta) => eta + real(offset?.[r] ?? 0)), ...at.slice(blocks * width)];
      const [terms, weight] = [termsOf(problem, y[r], etas), real(weights?.[r] ?? 1)];
      const entries = at.map((_, i) => (i < blocks * width ? row[i % width] : ONE));
      loss += mul(weight, terms.loss);
      for (const [i, entry] of entries.entries()) {
        if (entry === 0n) continue;
        const [k, weighted] = [Math.floor(i / width), mul(weight, entry)];
        gradient[i] += mul(weighted, terms.slopes[k]);
        const bends = terms.curvatures[k].map((each) => mul(weighted, each));
        for (let j = 0; j <= i; j++) hessian[i][j] += mul(bends[Math.floor(j / width)], entries[j]);
      }
    }
    // A term for each column's sum over the classes, which is 0 at the optimum that is wanted, and is otherwise free.
    for (let i = 0; family === 'multinomial' && i < at.length; i++) {
      for (let j = i % width; j < at.length; j += width) {
        gradient[i] += at[j];
        if (j <= i) hessian[i][j] += ONE;
      }
    }
    for (const i of at.keys()) for (let j = 0; j < i; j++) hessian[j][i] = hessian[i][j];
    const step = solve(hessian, gradient);
    at = at.map((value, i) => value - step[i]);
    if (Math.abs(toNumber(dot(step, gradient))) > 1e-22 * toNumber(loss) + 1e-60) continue;
    const unit = (i: number) => at.map((_, j) => (i === j ? ONE : 0n));
    return {
      terms: range(blocks, (k) => [...(intercept ? [] : [0]), ...at.slice(k * width, (k + 1) * width).map(toNumber)]),
      ...(startScale && { scale: toNumber(at[width]) }),
      deviance: 2 * toNumber(loss),
      predictors: rows.map((row) => predictorsOf(row).map(toNumber)),
      standardErrors: () => at.map((_, i) => Math.sqrt(toNumber(solve(hessian, unit(i))[i]))),
    };
  }
  throw new Error('The exact iteration did not settle, so the fit that it started from is far from the optimum.');
}
