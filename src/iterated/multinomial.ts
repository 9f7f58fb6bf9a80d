// The multinomial fit, by Newton's method with conjugate gradients. The Hessian has (classes × columns)² entries, so it
// is never formed: a pass gives its product with a direction, and the one Gram matrix of x preconditions it.
//
// Coefficients are a row for each class of [weights, level], with η = level + (φ − mean)·weights. Each column sums to 0
// over the classes, as it does at a ridge's optimum. Gradients and products are of half the objective.

import { cpuSoftmax } from '../backend/cpu/products.js';
import { GpuUnsuitable } from '../backend/webgpu/session.js';
import { floats, tabulate } from '../base/floats.js';
import { clamp } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { Wide, widen } from '../base/wide.js';
import { featureNames } from '../basis/basis.js';
import { timesRows } from '../basis/sparse-products.js';
import type { Job } from '../job/job.js';
import { cholesky } from '../linalg/cholesky.js';
import { addScaled, dot, largestMagnitude, missingFrom, rowOf } from '../linalg/dense.js';
import type { Factor } from '../linalg/triangle.js';
import { chebyshevInCallerUnits } from '../regression/coordinates.js';
import { penalizedMatrix } from '../regression/system.js';
import { Reach } from './change.js';
import { type Estimate, mapOfEstimates, termsOf } from './estimate.js';
import type { FamilyFit } from './model.js';
import { toleranceOf } from './newton.js';
import { eachResponse } from './responses.js';
import { type Found, type Reweighting, tooIllConditioned } from './reweighting.js';
import { isDue, LENIENT, notConverged, refuseSeparation, STRICT } from './separation.js';

const MOST_ITERATIONS = 200;
/** Steps in a row that gain less than the objective's rounding. One row far out takes fewer. */
const MOST_STALLS = 25;
const MOST_PRODUCTS = 1000;
/** A step solves its equations only roughly, so the error may be a few times its length. */
const MARGIN = 10;
/** Under this condition number, f32 gives a Hessian's products well enough. */
const NARROW_CONDITION = 300;

interface Point {
  readonly at: Float64Array;
  readonly deviance: number;
  readonly objective: number;
  readonly gradient: Float64Array;
  /** Each class's Σ weight·p(1 − p). */
  readonly curvatures: Float64Array;
}

class Softmax {
  readonly features: number;
  readonly width: number;
  readonly center: Float64Array;
  /** The centre less the point at which η is 0, in a fit with no intercept. */
  private readonly fromOrigin?: Float64Array;
  /** The ridge's matrix on Chebyshev coefficients. Otherwise it is the identity. */
  private penalty?: Float64Array;

  constructor(
    private readonly rows: Reweighting,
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
    const { powers } = this.gram.solved.system;
    if (!powers || this.alpha === 0) return;
    const polynomials = yield* chebyshevInCallerUnits(powers);
    this.penalty = (yield* timesRows(polynomials, polynomials, this.features)).hi;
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

  private ridgeOn(values: Float64Array): Float64Array {
    const { features, width, alpha, penalty } = this;
    return values.map((value, at) => {
      const j = at % width;
      if (j === features) return 0;
      return alpha * (penalty ? dot(rowOf(penalty, j, features), values.subarray(at - j)) : value);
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
        const part = await cpuSoftmax({ ...design, shift, spread }, padded, classes, narrow ? 'f32' : 'f64', job);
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

/**
 * Newton's step, with its equations solved to `share` of their size. A small residual can hide a long way to go in a
 * flat direction, so it also goes on until the flattest curvature yet seen leaves no more than the step itself.
 * Curvatures and lengths are measured by the preconditioner.
 */
async function newtonStep(model: Softmax, point: Point, share: number, flattest: number, job: Job) {
  const precondition = await job.run(model.preconditioner(point));
  const [step, residual] = [floats(point.at.length), point.gradient.map((slope) => -slope)];
  let direction = await job.run(precondition(residual));
  const first = dot(residual, direction);
  let [size, ofDirection, ofBoth, ofStep, gain] = [first, first, 0, 0, 0];
  for (let products = 0; products < Math.min(4 * step.length, MOST_PRODUCTS); products++) {
    if (size <= share ** 2 * first && size <= flattest ** 2 * ofStep) break;
    const product = await model.hessianTimes(point, direction);
    const length = size / dot(direction, product);
    if (!(length > 0 && length < Number.POSITIVE_INFINITY)) break;
    addScaled(step, direction, length);
    ofStep += length * (2 * ofBoth + length * ofDirection);
    gain += length * size;
    flattest = Math.min(flattest, size / (length * ofDirection), gain / ofStep);
    const next = await job.run(precondition(addScaled(residual, product, -length)));
    const turn = dot(residual, next) / size;
    size *= turn;
    [ofBoth, ofDirection] = [turn * (ofBoth + length * ofDirection), size + turn ** 2 * ofDirection];
    direction = addScaled(next, direction, turn);
    // Past this the residual is rounding.
    if (size <= 1e-28 * first) break;
  }
  return { step, flattest };
}

/** The point along a step, which is halved until the objective does not rise. */
async function advance(model: Softmax, from: Point, step: Float64Array): Promise<Point | undefined> {
  for (let share = 1; share > 1e-12; ) {
    const point = await model.evaluate(addScaled(from.at.slice(), step, share));
    if (point.objective <= from.objective * (1 + 1e-12)) return point;
    share *= point.objective > 2 * from.objective ? 0.1 : 0.5;
  }
  return undefined;
}

async function converge(rows: Reweighting, model: Softmax, start: Point) {
  const { job } = rows;
  const { alpha, gram, width, features } = model;
  const { moments, deviation } = gram.solved.system;
  const [tolerance, reach] = [toleranceOf(rows), new Reach()];
  reach.widen(gram.solved.system);
  const check = async (along: Float64Array[], slack: number) => {
    for (const values of alpha > 0 ? [] : along)
      await refuseSeparation(
        rows,
        'multinomial',
        { moments, moves: model.estimatesOf(values), reach: reach.values },
        slack,
      );
  };
  let [point, change, flattest] = [start, 1, 1];
  /** The last step that the objective could feel, and how many long ones have followed it. */
  let [telling, stalled] = [start.at, 0];
  for (let iterations = 1; iterations <= MOST_ITERATIONS; iterations++) {
    const { step, ...found } = await newtonStep(model, point, clamp(Math.sqrt(change), 0.03, 0.3), flattest, job);
    flattest = found.flattest;
    const sizes = point.at.map((value, at) => (at % width < features ? value * deviation[at % width] : 0));
    const yardstick = Math.max(1, largestMagnitude(sizes));
    const [moves, estimates] = [model.estimatesOf(step), model.estimatesOf(point.at)];
    change = 0;
    for (const [k, move] of moves.entries()) {
      const { fitted, coefficients } = await job.run(reach.of(move, estimates[k], moments, yardstick));
      change = Math.max(change, fitted, gram.coversCoefficients ? coefficients : 0);
    }
    const next = await advance(model, point, step);
    const isSettled = MARGIN * change <= tolerance;
    // After long steps that the objective could not feel, a short one only shows that the gradient is lost in rounding.
    if (isSettled && stalled < 2) return { point: next ?? point, iterations, error: MARGIN * change };
    if (next && next.objective < point.objective * (1 - 1e-12)) [telling, stalled] = [step, 0];
    else if (change > 1e-3) stalled++;
    if (!next || isSettled || stalled === MOST_STALLS) {
      await check([telling, point.at], LENIENT);
      throw stalled > 0 ? notConverged(iterations, alpha) : tooIllConditioned('fitGlm');
    }
    point = next;
    if (isDue(iterations)) await check([point.at, step], STRICT);
  }
  throw notConverged(MOST_ITERATIONS, alpha);
}

async function classWeights(rows: Reweighting, classes: number): Promise<Float64Array> {
  const totals = floats(classes);
  await eachResponse(await rows.open(), ({ rows: count, y, weights }) => {
    for (let row = 0; row < count; row++) totals[y[row]] += weights ? weights[row] : 1;
  });
  return totals;
}

export async function fitMultinomial(rows: Reweighting, classes: number, alpha: number): Promise<FamilyFit> {
  const { intercept, route, job } = rows;
  const totals = await classWeights(rows, classes);
  // No class has a curvature of more than a quarter of the weight.
  const gram = await rows.leastSquares(4 * alpha);
  const { solved, moments, condition, coversCoefficients } = gram;
  route.leave(new GpuUnsuitable('the GPU sums only the Gram matrix of a multinomial fit, and has no softmax'));

  const model = new Softmax(rows, gram, classes, alpha);
  await job.run(model.prepare());
  const { features, width } = model;
  const levels = tabulate(classes * width, (at) =>
    intercept && at % width === features ? Math.log(totals[(at - features) / width]) : 0,
  );
  const start = await model.evaluate(model.balanced(levels));
  const { point, iterations, error } = await converge(rows, model, start);

  const { system, dependence, factor } = solved;
  const estimates = model.estimatesOf(point.at);
  const [intercepts, coefficients] = [floats(classes), floats(classes * features)];
  for (const [k, estimate] of estimates.entries()) {
    const { weights } = estimate;
    if (dependence && solved.shortened) weights.set((await job.run(dependence.shorten(widen(weights.slice())))).hi);
    const terms = termsOf(system, estimate);
    coefficients.set(terms.coefficients, k * features);
    intercepts[k] = terms.intercept;
  }
  const { kept } = factor.triangle;
  return {
    intercept: intercepts,
    coefficients: { data: coefficients, rows: classes, cols: features },
    featureNames: featureNames(moments.basis, features, moments.inputs, moments.schema),
    count: moments.count,
    basis: moments.basis,
    deviance: point.deviance,
    nullDeviance: start.deviance,
    dispersion: 1,
    logLikelihood: -point.deviance / 2,
    diagnostics: {
      ...route.diagnostics('f64', error),
      rank: kept.length,
      condition,
      dependentColumns: missingFrom(kept, features),
      covers: coversCoefficients ? 'coefficients' : 'fitted values',
      droppedRows: moments.droppedRows,
      iterations,
    },
    linearPredictor: mapOfEstimates(moments, estimates),
  };
}
