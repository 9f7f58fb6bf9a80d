import type { BasisSpec } from '../oracle/design.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { asColumn, linspace, range } from './arrays.ts';
import { Random } from './random.ts';

/** A noisy linear target of a random design. */
export function randomProblem(rows: number, cols: number, condition = 1, noise = 0.1): LinearProblem {
  const random = new Random(rows + cols);
  const x = random.mix(random.normalRows(rows, cols), condition);
  return { x, y: random.linearTarget(x, noise) };
}

/** A noisy sine over [0, 1]. */
export function curveProblem(rows: number, basis: BasisSpec): LinearProblem {
  const random = new Random(rows);
  const x = range(rows, () => random.uniform());
  return { x: asColumn(x), y: x.map((value) => Math.sin(2 * Math.PI * value) + 0.1 * random.normal()), basis };
}

/** Evenly spaced over [0, 1], with a width of `spacings` times the gap between centres. */
export function evenGaussians(count: number, spacings = 1): BasisSpec {
  return { kind: 'gaussian', centers: asColumn(linspace(0, 1, count)), width: spacings / (count - 1) };
}

export function randomWeights(rows: number): number[] {
  const random = new Random(rows);
  return range(rows, () => random.uniform(0.1, 3));
}

/** Rows whose variances fall fourfold from each direction to the next, away from the origin. */
export function separatedRows(rows: number, cols: number): number[][] {
  const random = new Random(rows + cols);
  return random.mix(random.normalRows(rows, cols), 2 ** (cols - 1)).map((row) => row.map((value, j) => value + j));
}
