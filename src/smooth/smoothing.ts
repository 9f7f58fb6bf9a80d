// Chooses each curve's penalty and λ from Moments, and says how far their noise could move that choice.

import { tabulate } from '../base/floats.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { addScaledWide, type WideArray, wideArray } from '../base/wide.js';
import { timesRows } from '../basis/sparse-products.js';
import { dot, norm, rowOf, sumOfProducts, transposeWide } from '../linalg/dense.js';
import type { Errors } from '../regression/errors.js';
import type { SmoothCurve } from '../regression/model.js';
import { squareFloor } from '../regression/penalty/point.js';
import type { System } from '../regression/system.js';
import { type Axes, axesOf, blockDiagonal, type Curve, gramOn, type Projected, project } from './mixed-model.js';
import { minimizeReml, type Optimum, type RemlProblem } from './reml.js';

/** What a stiffer penalty must take off V, which is minus twice a log likelihood. */
const STIFFENING_GAIN = 4;
/** At the greatest λ, a curve has this many effective parameters beyond its line. */
const STRAIGHT = 1e-6;
/** Bounds on λ, as multiples of that at which the penalty's largest entry is the size of the data's. */
const [LEAST_RATIO, LEAST_TOP_RATIO, GREATEST_RATIO] = [1e-13, 1e3, 1e18];

export interface Smoothing {
  /** Σ λⱼSⱼ over all the basis functions, against the sum of squares. */
  readonly penalty: WideArray;
  readonly smoothing: Float64Array;
  readonly curves: SmoothCurve[];
  readonly effectiveParameters: number;
  /** What an error in λ adds to those of the fit at this λ. */
  errorBeside(errors: Errors): number;
}

function boundsOf(system: System, projected: Projected, { columns, polygon }: Curve, { values, roughness }: Axes) {
  const size = norm(tabulate(columns.length, (i) => system.deviation[columns[i]])) || 1;
  const even = (size / norm(polygon.root(roughness).hi)) ** 2;
  const trace = values.reduce((sum, value) => sum + Math.max(value, 0), 0);
  const greatest = Math.min(Math.max(trace / STRAIGHT, LEAST_TOP_RATIO * even), GREATEST_RATIO * even);
  // With as many coordinates as rows, V may be least for a curve through every point, which leaves no noise to measure.
  const rows = system.moments.count - projected.fixed;
  const interpolating = rows < projected.size ? values[Math.max(Math.min(rows, values.length), 1) - 1] : 0;
  return [Math.log(Math.min(Math.max(LEAST_RATIO * even, interpolating), greatest)), Math.log(greatest)] as const;
}

function* problemOf(system: System, projected: Projected, curves: readonly Curve[], axes: Axes[]): Steps<RemlProblem> {
  const { moments, second } = system;
  const ofSums = second.noiseFrom(moments.noise).products[moments.features] ** 2;
  const floor = system.deviation[moments.features] > 0 ? squareFloor(system) + ofSums : 1;
  // Where lines leave nothing but rounding, there is nothing to bend to.
  const straight = projected.matrix.hi[projected.size ** 2 - 1] <= 4 * floor;
  const bounds = curves.map((curve, j) => boundsOf(system, projected, curve, axes[j]));
  return {
    gram: yield* gramOn(projected, axes),
    owners: axes.flatMap(({ values }, curve) => Array.from(values, () => curve)),
    bounds: straight ? bounds.map(([, greatest]) => [greatest, greatest]) : bounds,
    rows: moments.count - projected.fixed,
    floor,
  };
}

/** Starts from the plainest penalties, and then gives each curve in turn the chance of a stiffer one. */
function* choose(system: System, projected: Projected, curves: readonly Curve[]) {
  const choices: Axes[][] = curves.map(() => []);
  for (let j = 0, first = 0; j < curves.length; first += curves[j++].polygon.kinks)
    for (const roughness of curves[j].polygon.roughnesses(curves[j].bridges))
      choices[j].push(yield* axesOf(projected, first, roughness));
  let axes = choices.map(([plainest]) => plainest);
  let optimum = yield* minimizeReml(yield* problemOf(system, projected, curves, axes));
  for (const [j, own] of choices.entries()) {
    let toBeat = (optimum?.score ?? Number.POSITIVE_INFINITY) - STIFFENING_GAIN;
    for (const stiffer of own.slice(1)) {
      const other = axes.map((each, k) => (k === j ? stiffer : each));
      const found = yield* minimizeReml(
        yield* problemOf(system, projected, curves, other),
        optimum?.logs,
        optimum && j,
      );
      if (found && found.score < toBeat) [axes, optimum, toBeat] = [other, found, found.score];
    }
  }
  return optimum && { axes, optimum };
}

/** The gradient is N·λ‖u‖²/Q less the freedom. A change in ρ moves the fit and its bands only as far as the freedom moves. */
function errorOf(system: System, curves: readonly Curve[], optimum: Optimum, rows: number, errors: Errors): number {
  const { penalties, freedoms, gradient, response, misfit } = optimum;
  const unit = system.deviation[system.moments.features];
  const moving = freedoms.map((freedom, j) => Math.max(Math.min(freedom, curves[j].polygon.kinks - freedom), 0));
  const ofMisfit = relative(errors.squares[0] * unit * unit, misfit);
  // The rounding of the fit's outputs is no error in its equations.
  const ofFit = Math.max(errors.fit - 4 * EPSILON_64, 0) * unit;
  const ofGradient = penalties.map((penalty, j) => {
    const ofPenalty = penalty * Math.min(ofMisfit, 1) + 2 * Math.sqrt(penalty) * ofFit;
    return Math.abs(gradient[j]) + (rows * ofPenalty) / misfit + errors.coefficients * moving[j];
  });
  const ofLogs = tabulate(curves.length, (j) => sumOfProducts(rowOf(response, j, curves.length), ofGradient));
  return relative(
    dot(
      ofLogs,
      moving.map((each) => Math.min(each, 1) / 4),
    ),
    1,
  );
}

/** Undefined if the Moments are too coarse to tell. */
export function* chooseSmoothing(system: System, curves: readonly Curve[]): Steps<Smoothing | undefined> {
  const { features, weight, count } = system.moments;
  const projected = yield* project(system, curves);
  const { fixed } = projected;
  if (curves.length === 0) {
    const none = { penalty: wideArray(0), smoothing: new Float64Array(), curves: [] };
    return { ...none, effectiveParameters: fixed, errorBeside: () => 0 };
  }
  const chosen = yield* choose(system, projected, curves);
  if (!chosen) return undefined;
  const { axes, optimum } = chosen;
  const smoothing = Float64Array.from(optimum.logs, (log) => Math.exp(log) * weight.hi[0]);
  const blocks: [readonly number[], WideArray][] = [];
  for (const [j, { columns: places, polygon }] of curves.entries()) {
    const columns = yield* transposeWide(polygon.root(axes[j].roughness), polygon.count);
    const block = wideArray(columns.hi.length);
    addScaledWide(block, 0, yield* timesRows(columns, columns, polygon.count), 0, block.hi.length, smoothing[j]);
    blocks.push([places, block]);
  }
  return {
    penalty: blockDiagonal(features, blocks, 0),
    smoothing,
    curves: curves.map(({ name, columns, bridges }, j) => ({
      name,
      effectiveParameters: 1 + optimum.freedoms[j],
      stiffening: axes[j].roughness.stiffening,
      bridged: !!bridges,
      terms: columns,
    })),
    effectiveParameters: optimum.freedoms.reduce((sum, freedom) => sum + freedom, fixed),
    errorBeside: (errors) => errorOf(system, curves, optimum, count - fixed, errors),
  };
}
