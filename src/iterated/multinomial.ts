// The multinomial fit, by Newton's method with conjugate gradients. The Hessian has (classes × columns)² entries, so it
// is not formed: a pass gives its product with a direction, and the one Gram matrix of x preconditions it.

import { GpuUnsuitable } from '../backend/webgpu/session.js';
import { GramianError, showValue } from '../base/errors.js';
import { floats, tabulate } from '../base/floats.js';
import { clamp, EPSILON_64 } from '../base/numbers.js';
import { widen } from '../base/wide.js';
import { featureNames } from '../basis/basis.js';
import { DEFAULT_TOLERANCE } from '../job/options.js';
import { addScaled, largestMagnitude, missingFrom, scaleInPlace } from '../linalg/dense.js';
import { Reach } from './change.js';
import { mapOfEstimates, termsOf } from './estimate.js';
import type { FamilyFit } from './model.js';
import { toleranceOf } from './newton.js';
import { eachResponse } from './responses.js';
import { type Reweighting, tooIllConditioned } from './reweighting.js';
import { isDue, LENIENT, notConverged, refuseSeparation, STRICT } from './separation.js';
import { type Point, Softmax } from './softmax.js';
import { affordsWideStep, conjugateStep, wideStep } from './softmax-steps.js';

const MOST_ITERATIONS = 200;
/** Steps in a row that gain less than the objective's rounding. One row far out takes fewer. */
const MOST_STALLS = 25;
/** Of a basis function on the GPU. */
const BASIS_ERROR = 2 ** -46;
/** Against the coefficients so far. Where rows have no curvature, Newton's own step has no bound. */
const LONGEST_STEP = 1000;
/** A step solves its equations only roughly, so the error may be a few times its length. */
const MARGIN = 10;
/** Against the preconditioner's: the curvatures at which products with the Hessian grow slow, and lose its direction. */
const [FLAT, TOO_FLAT] = [1e-7, 1e-10];

/** The point along a step, which is halved until the objective does not rise. `size` is that of the terms of η. */
async function advance(model: Softmax, from: Point, step: Float64Array, size: number): Promise<Point | undefined> {
  const slack = Math.max(1e-12, EPSILON_64 * size);
  for (let share = 1; share > 1e-12; ) {
    const point = await model.evaluate(addScaled(from.at.slice(), step, share));
    if (point.objective <= from.objective * (1 + slack)) return point;
    share *= point.objective > 2 * from.objective ? 0.1 : 0.5;
  }
  return undefined;
}

/** η is summed about the columns' means, so a value far from all the rest costs the other rows their digits. */
function farValue({ gram: { moments }, width }: Softmax, sizes: Float64Array): GramianError {
  const column = sizes.map(Math.abs).indexOf(largestMagnitude(sizes)) % width;
  const name = featureNames(moments.basis, moments.features, moments.inputs, moments.schema)[column];
  const finding = `${showValue(name)} has values so far from the rest that the others are lost in their rounding`;
  const remedy = 'Remove those rows, or mark the values as missing if they stand for that';
  return new GramianError('ACCURACY', `fitGlm cannot meet the tolerance: ${finding}. ${remedy}.`, { column });
}

async function converge(model: Softmax, start: Point) {
  const { rows, alpha, gram, width, features } = model;
  const { job, route } = rows;
  const { moments, deviation } = gram.solved.system;
  const [tolerance, reach] = [toleranceOf(rows), new Reach()];
  reach.widen(gram.solved.system);
  const check = async (along: Float64Array[], slack: number) => {
    for (const values of alpha > 0 ? [] : along) {
      const direction = { moments, moves: model.estimatesOf(values), reach: reach.values };
      await refuseSeparation(rows, 'multinomial', direction, slack);
    }
  };
  let [point, change, flattest, isWide] = [start, 1, 1, false];
  /** The last step that the objective could feel, and how many long ones have followed it. */
  let [telling, stalled] = [start.at, 0];
  /** The latest steps that were tested for separation. The very last before a failure may be mostly rounding. */
  let suspects: Float64Array[] = [];
  for (let iterations = 1; iterations <= MOST_ITERATIONS; iterations++) {
    const found = isWide
      ? { step: await wideStep(model, point), flattest }
      : await conjugateStep(model, point, clamp(Math.sqrt(change), 0.03, 0.3), flattest);
    const { step } = found;
    if (!step) break;
    const sizes = point.at.map((value, at) => (at % width < features ? value * deviation[at % width] : 0));
    const yardstick = Math.max(1, largestMagnitude(sizes));
    if (gram.coversCoefficients && yardstick * EPSILON_64 > DEFAULT_TOLERANCE) throw farValue(model, sizes);
    const [moves, estimates] = [model.estimatesOf(step), model.estimatesOf(point.at)];
    change = 0;
    for (const [k, move] of moves.entries()) {
      const { fitted, coefficients } = await job.run(reach.of(move, estimates[k], moments, yardstick));
      change = Math.max(change, fitted, gram.coversCoefficients ? coefficients : 0);
    }
    const next = await advance(model, point, scaleInPlace(step, Math.min(LONGEST_STEP / change, 1)), yardstick);
    // A step too far leaves some rows with no curvature, which says nothing of the optimum.
    if (change < LONGEST_STEP) flattest = found.flattest;
    const isSettled = MARGIN * change <= tolerance;
    // After long steps that the objective could not feel, a short one only shows that the gradient is lost in rounding.
    if (isSettled && (isWide || (stalled < 2 && flattest > TOO_FLAT)))
      return { point: next ?? point, iterations, error: MARGIN * change };
    if (next && next.objective < point.objective * (1 - 1e-12)) [telling, stalled] = [step, 0];
    else if (change > 1e-3) stalled++;
    point = next ?? point;
    if (isDue(iterations)) {
      await check([point.at, step], STRICT);
      suspects = [step, ...suspects.slice(0, 2)];
    }
    if (stalled === MOST_STALLS) await check([telling, point.at], LENIENT);

    const isStuck = !next || isSettled || (!isWide && stalled === MOST_STALLS);
    if (!isWide && (isStuck || stalled > 1 || flattest < FLAT) && affordsWideStep(model)) {
      route.leave(new GpuUnsuitable('the classes are so nearly separated that the steps need more than 64 bits'));
      isWide = true;
    } else if (isStuck) break;
  }
  await check([telling, point.at, ...suspects], LENIENT);
  throw stalled > 0 || flattest < FLAT ? notConverged(alpha) : tooIllConditioned('fitGlm');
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
  if (moments.basis.kind !== 'identity' && BASIS_ERROR * condition ** 2 > toleranceOf(rows))
    route.leave(new GpuUnsuitable("the GPU's basis functions have too few digits for so ill-conditioned a fit"));

  const model = new Softmax(rows, gram, classes, alpha);
  await job.run(model.prepare());
  const { features, width } = model;
  const levels = tabulate(classes * width, (at) =>
    intercept && at % width === features ? Math.log(totals[(at - features) / width]) : 0,
  );
  const start = await model.evaluate(model.balanced(levels));
  const { point, iterations, error } = await converge(model, start);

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
      ...route.diagnostics(route.onGpu ? 'i64' : 'f64', error),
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
