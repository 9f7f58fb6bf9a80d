// The multinomial objective, and its derivatives by passes over the rows.
//
// Coefficients are a row for each class of [weights, level], with η = level + (φ − mean)·weights. Each column sums to 0
// over the classes, as it does at a ridge's optimum. Gradients and products are of half the objective.

import { floats, tabulate } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { Wide, widen } from '../base/wide.js';
import { cholesky } from '../linalg/cholesky.js';
import { addScaled, dot, rowOf } from '../linalg/dense.js';
import type { Factor } from '../linalg/triangle.js';
import { penalizedMatrix, penaltyOnSeries } from '../regression/system.js';
import type { Estimate } from './estimate.js';
import type { Found, Reweighting } from './reweighting.js';

/** Under this condition number, 32 bits give a Hessian's products well enough. */
const NARROW_CONDITION = 300;

export interface Point {
  readonly at: Float64Array;
  readonly deviance: number;
  readonly objective: number;
  readonly gradient: Float64Array;
  /** Each class's Σ weight·p(1 − p). */
  readonly curvatures: Float64Array;
}

export class Softmax {
  readonly features: number;
  readonly width: number;
  readonly center: Float64Array;
  /** The centre less the point at which η is 0, in a fit with no intercept. */
  readonly fromOrigin?: Float64Array;
  /** The ridge's matrix on Chebyshev coefficients. Otherwise it is diagonal. */
  private penalty?: Float64Array;

  constructor(
    readonly rows: Reweighting,
    readonly gram: Found,
    readonly classes: number,
    readonly alpha: number,
  ) {
    const { moments, fromOrigin, intercept } = gram.solved.system;
    [this.features, this.width] = [moments.features, moments.features + 1];
    this.center = moments.mean.hi.slice(0, this.features);
    if (!intercept) this.fromOrigin = tabulate(this.features, (j) => fromOrigin.hi[j] - moments.mean.lo[j]);
  }

  *prepare(): Steps<void> {
    if (this.alpha > 0) this.penalty = (yield* penaltyOnSeries(this.gram.solved.system))?.hi;
  }

  estimatesOf(values: Float64Array): Estimate[] {
    const { center, features, width } = this;
    return Array.from({ length: this.classes }, (_, k) => {
      const row = rowOf(values, k, width);
      return { center, level: row[features], weights: row.subarray(0, features) };
    });
  }

  async evaluate(at: Float64Array): Promise<Point> {
    const { products, sums } = await this.pass([at], false);
    const pull = this.ridgeOn(at);
    const deviance = 2 * sums[0];
    const gradient = addScaled(products, pull, 1);
    return { at, deviance, objective: deviance + dot(pull, at), gradient, curvatures: sums.subarray(1) };
  }

  async hessianTimes({ at }: Point, direction: Float64Array): Promise<Float64Array> {
    // With no ridge, separation leaves curvatures far under f32's rounding.
    const narrow = this.alpha > 0 && this.gram.condition < NARROW_CONDITION;
    return addScaled((await this.pass([at, direction], narrow)).products, this.ridgeOn(direction), 1);
  }

  /** The inverse of what the Hessian would be if each class's curvature were spread evenly over the rows. */
  *preconditioner({ curvatures }: Point): Steps<(residual: Float64Array) => Steps<Float64Array>> {
    const { features, width, classes, alpha, fromOrigin } = this;
    const { system, factor: own } = this.gram.solved;
    const typical = curvatures.reduce((sum, each) => sum + each) / classes;
    const ridge = new Wide(alpha / typical);
    const matrix = alpha > 0 && ridge.hi > system.ridge.hi && (yield* penalizedMatrix({ ...system, ridge }));
    const factor: Factor = (matrix && (yield* cholesky(matrix.hi, system.second.size, features))) || own;
    const balanced = (values: Float64Array) => this.balanced(values);
    return function* (residual) {
      const solved = floats(residual.length);
      for (let k = 0; k < classes; k++) {
        const [from, to] = [rowOf(residual, k, width), rowOf(solved, k, width)];
        const slopes = from.slice(0, features);
        if (fromOrigin) addScaled(slopes, fromOrigin, from[features]);
        addScaled(to.subarray(0, features), (yield* factor.solve(widen(slopes), 0)).hi, 1 / curvatures[k]);
        to[features] = fromOrigin ? dot(fromOrigin, to) : from[features] / curvatures[k];
        yield;
      }
      return balanced(solved);
    };
  }

  /** Takes each column's mean over the classes from it, in place. */
  balanced(values: Float64Array): Float64Array {
    const { classes, width } = this;
    const means = floats(width);
    for (let k = 0; k < classes; k++) addScaled(means, rowOf(values, k, width), 1 / classes);
    for (let k = 0; k < classes; k++) addScaled(rowOf(values, k, width), means, -1);
    return values;
  }

  ridgeOn(values: Float64Array): Float64Array {
    const { features, width, alpha, penalty } = this;
    const { scales } = this.rows;
    return values.map((value, at) => {
      const j = at % width;
      if (j === features) return 0;
      return (
        alpha * (penalty ? dot(rowOf(penalty, j, features), values.subarray(at - j)) : value * (scales?.[j] ?? 1) ** 2)
      );
    });
  }

  /** Z has the class between the functions and the constant. */
  private async pass(vectors: readonly Float64Array[], narrow: boolean) {
    const { features, width, classes, center, rows } = this;
    const padded = floats(vectors.length * classes * (width + 1));
    for (const [k, { weights, level }] of vectors.flatMap((each) => this.estimatesOf(each)).entries()) {
      padded.set(weights, k * (width + 1));
      padded[k * (width + 1) + width] = level;
    }
    const shift = tabulate(width + 1, (j) => center[j] ?? 0);
    const spread = tabulate(width + 1, (j) => (j < features ? this.gram.solved.system.deviation[j] : 1));
    const [products, sums] = [floats(classes * width), floats(classes + 1)];
    await (await rows.open()).read({
      async add({ design, job }) {
        const part = await rows.route.run((backend) =>
          backend.softmax({ ...design, shift, spread }, padded, classes, narrow, job),
        );
        const perWeight = 1 / design.data.weightScale;
        addScaled(sums, part.sums, perWeight);
        for (let k = 0; k < classes; k++) {
          addScaled(rowOf(products, k, width).subarray(0, features), part.products[k], perWeight);
          products[k * width + features] += perWeight * part.products[k][width];
        }
      },
    });
    rows.route.passes++;
    return { products: this.balanced(products), sums };
  }
}
