// A rough elastic-net path on the packed columns, by coordinate descent, which foretells the columns that the exact one
// will use. Nothing rests on its being right. It works on unit columns and a unit y, with rows times the roots of their shares.

import { floats, tabulate } from '../base/floats.js';
import { inStretches, STEP_WORK, type Steps } from '../base/steps.js';
import { dot, largestMagnitude, norm, scaleInPlace } from '../linalg/dense.js';
import { type Residuals, type Screen, strongest } from '../regression/wide/screen.js';

/** The penalty falls by this factor at each step, and all the columns are screened after this many steps. */
const [STEP, STEPS_A_SCREEN] = [0.87, 4];
/** A column with less pull is unlikely to enter before the next screen. */
const CANDIDATE = 0.6;
/** Descent ends once no step is this share of its penalty. */
const SETTLED = 4e-3;
const MOST_SWEEPS = 100;
/** The packed columns say nothing of a penalty this far under the one that flattens the fit. */
const DEEPEST = 1e-12;

export interface Route {
  /** y, a counted row at a time. */
  readonly target: Float64Array;
  /** Each counted row's share of the weight, or 0 if it is left out. */
  readonly shares: Float64Array;
  readonly intercept: boolean;
  /** The weight of ½‖w‖² over that of ‖w‖₁. */
  readonly ridgeShare: number;
  /** The weights of ‖w‖₁ that are wanted, given the least at which every coefficient is 0. */
  range(flat: number): readonly [greatest: number, least: number];
}

/** What has been foreseen. */
export interface Outlook {
  readonly used: Set<number>;
  /** The most that each column has had. */
  readonly pulls: Float64Array;
}

/** Between changes of sign a lasso's path is straight, so the last step foretells the next. */
function extrapolate(values: Float32Array | Float64Array, before: Float64Array, places: Iterable<number>): void {
  for (const at of places) {
    const value = values[at];
    values[at] += STEP * (value - before[at]);
    before[at] = value;
  }
}

function raise(most: Float64Array, values: Float64Array): void {
  for (let j = 0; j < most.length; j++) if (values[j] > most[j]) most[j] = values[j];
}

/** Steps from about `flat` down to the least. They make whole screens and one more, so that the last is screened alone. */
function ladderOf(flat: number, least: number): number[] {
  const steps = STEPS_A_SCREEN * Math.max(Math.round(Math.log(least / flat) / Math.log(STEP) / STEPS_A_SCREEN), 0);
  return Array.from({ length: steps + 1 }, (_, at) => least / STEP ** (steps - at));
}

/** Addresses of the kernel's arrays. */
export type Room = Record<'units' | 'weights' | 'list' | 'residuals' | 'mask', number>;

export function roomOn({ space, units, stride }: Screen): Room {
  const [weights, list, residuals, mask] = [units.length, units.length, stride, stride].map((count) =>
    space.zeros(count),
  );
  return { units: space.copyIn(units), weights, list, residuals, mask };
}

class Descent {
  readonly weights: Float64Array;
  readonly residuals: Float32Array;
  private readonly list: Int32Array;
  private readonly roots: Float64Array;
  /** The fitted rows' share of the weight, and y's size on them. */
  private readonly total: number;
  private readonly size: number;

  constructor(
    private readonly screen: Screen,
    private readonly room: Room,
    private readonly route: Route,
  ) {
    const [{ buffer }, cols, { shares, target, intercept }] = [screen.space.f64, screen.units.length, route];
    this.weights = new Float64Array(buffer, room.weights, cols).fill(0);
    this.list = new Int32Array(buffer, room.list, cols);
    this.residuals = new Float32Array(buffer, room.residuals, shares.length);
    new Float32Array(buffer, room.mask, shares.length).set(shares.map(Math.sign));
    this.roots = shares.map(Math.sqrt);
    this.total = dot(this.roots, this.roots);
    const level = intercept ? dot(shares, target) / this.total : 0;
    const start = this.roots.map((root, i) => root * (target[i] - level));
    this.size = norm(start) || 1;
    this.residuals.set(scaleInPlace(start, 1 / this.size));
  }

  residualsAt(l1: number): Residuals {
    const { roots, residuals, size, total } = this;
    return { values: tabulate(roots.length, (i) => roots[i] && (size * residuals[i]) / roots[i] / total), l1 };
  }

  /** Sweeps the active columns until they settle, and all the candidates until none of the others moves much. */
  *settle(candidates: readonly number[], l1: number): Steps<void> {
    for (let sweeps = 0; sweeps < MOST_SWEEPS && (yield* this.sweep(candidates, l1)) > 4 * SETTLED; ) {
      const active = candidates.filter((j) => this.weights[j] !== 0);
      while (++sweeps < MOST_SWEEPS && (yield* this.sweep(active, l1)) > SETTLED) yield;
    }
  }

  private *sweep(columns: readonly number[], l1: number): Steps<number> {
    const { space, address, stride, positive } = this.screen;
    const { room, route, roots, total } = this;
    const { units, weights, residuals, mask } = room;
    const penalty = [(l1 * total) / this.size, l1 * route.ridgeShare * total, Number(positive)];
    let largest = 0;
    const visit = (from: number, to: number) => {
      const step = space.kernels.descendShorts(
        address,
        stride,
        room.list + 4 * from,
        to - from,
        units,
        weights,
        residuals,
        mask,
        ...penalty,
      );
      largest = Math.max(largest, step);
    };
    this.list.set(columns);
    yield* inStretches(columns.length, visit, Math.ceil((16 * STEP_WORK) / stride));
    // The columns are centred on all the rows, and not on a fold's.
    if (route.intercept) centre(this.residuals, roots, total);
    return largest;
  }
}

function centre(residuals: Float32Array, roots: Float64Array, total: number): void {
  let sum = 0;
  for (let i = 0; i < roots.length; i++) sum += roots[i] * residuals[i];
  for (let i = 0; i < roots.length; i++) residuals[i] -= (roots[i] * sum) / total;
}

/** Adds what it meets in the route's range to the outlook. */
export function* scout(screen: Screen, room: Room, route: Route, outlook: Outlook): Steps<void> {
  const descent = new Descent(screen, room, route);
  const { weights, residuals } = descent;
  let pulls = yield* screen.pulls([descent.residualsAt(1)], false);
  const flat = largestMagnitude(pulls);
  if (flat === 0) return;
  scaleInPlace(pulls, 1 / flat);
  const [greatest, wanted] = route.range(flat);
  const ladder = ladderOf(flat, Math.max(wanted, DEEPEST * flat));
  const isWanted = (l1: number) => l1 * STEP < greatest || l1 === ladder.at(-1);
  const before = { weights: floats(weights.length), residuals: Float64Array.from(residuals) };
  let candidates: number[] = [];
  for (let first = 0; first < ladder.length; first += STEPS_A_SCREEN) {
    const moving = candidates.filter((j) => weights[j] !== 0 || before.weights[j] !== 0);
    const likely = strongest(pulls, CANDIDATE, 1.5 * moving.length + residuals.length);
    candidates = [...new Set([...moving, ...likely])].sort((a, b) => a - b);
    const found: Residuals[] = [];
    for (const l1 of ladder.slice(first, first + STEPS_A_SCREEN)) {
      extrapolate(weights, before.weights, candidates);
      extrapolate(residuals, before.residuals, residuals.keys());
      yield* descent.settle(candidates, l1);
      found.push(descent.residualsAt(l1));
      if (!isWanted(l1)) continue;
      const active = candidates.filter((j) => weights[j] !== 0);
      // Descent spreads a lasso's weight over columns that are nearly copies, where the exact fit has one a row at most.
      if (route.ridgeShare === 0 && active.length > residuals.length)
        active.sort((a, b) => Math.abs(weights[b]) - Math.abs(weights[a])).length = residuals.length;
      for (const j of active) outlook.used.add(j);
    }
    pulls = yield* screen.pulls(found, false);
    if (isWanted(found[found.length - 1].l1)) raise(outlook.pulls, pulls);
  }
}
