// Once the signs of its coefficients are known, an elastic net is a linear system. So Newton steps finish what
// coordinate descent began: solve on the active columns, drop those that reach 0, admit those that gain, and repeat.

import { clamp } from '../../base/numbers.js';
import type { Steps } from '../../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, wideArray } from '../../base/wide.js';
import { nonZeroIndices } from '../../linalg/cholesky.js';
import { sumOfProducts } from '../../linalg/dense.js';
import type { System } from '../system.js';
import { excessOf, type Penalty } from './descent.js';
import { addScaledPlain, sumRounding } from './point.js';
import type { SubsetFactor, SubsetFactors } from './subset-factors.js';

/** Columns admitted in one round. With more columns than rows, admitting all would only make the system singular. */
const MOST_ADMITTED = 16;

/** The whole objective's gradient on the columns that have a sign, from that of the squares. */
export function activeGradient(
  gradient: WideArray,
  terms: WideArray,
  signs: Float64Array,
  penalty: Penalty,
): WideArray {
  const total = wideArray(signs.length);
  const value = new Wide();
  for (let j = 0; j < signs.length; j++) {
    if (signs[j] === 0) continue;
    value.load(gradient, j).addProduct(penalty.l2, 0, terms.hi[j], terms.lo[j]);
    value.add(penalty.l1 * signs[j]).store(total, j);
  }
  return total;
}

/** The column that first reaches 0 as the step is taken away, and the share of the step that gets it there. */
function firstCrossing(terms: Float64Array, signs: Float64Array, step: Float64Array): [column: number, share: number] {
  let [column, share] = [-1, 1];
  for (let j = 0; j < signs.length; j++) {
    if (!(signs[j] * step[j] > 0)) continue;
    const reach = Math.max(terms[j] / step[j], 0);
    if (reach <= share) [column, share] = [j, reach];
  }
  return [column, share];
}

/** Takes away the step, holding at 0 each column that gets there. Returns whether any did. */
function* takeStep(
  factor: SubsetFactor,
  terms: WideArray,
  signs: Float64Array,
  step: WideArray,
  wide: boolean,
): Steps<boolean> {
  const add = wide ? addScaledWide : addScaledPlain;
  const features = signs.length;
  const held: { column: number; response: WideArray }[] = [];
  const ratio = new Wide();
  // Holding a column is one elimination, which spares a new factorisation.
  const eliminate = (vector: WideArray, { column, response }: (typeof held)[number]) => {
    ratio.load(vector, column).divide(response.hi[column], response.lo[column]);
    add(vector, 0, response, 0, features, -ratio.hi, -ratio.lo);
    vector.hi[column] = vector.lo[column] = 0;
  };
  for (;;) {
    const [column, share] = firstCrossing(terms.hi, signs, step.hi);
    add(terms, 0, step, 0, features, -share);
    if (column < 0) return held.length > 0;
    terms.hi[column] = terms.lo[column] = signs[column] = 0;
    const unit = wideArray(features);
    unit.hi[column] = 1;
    const response = yield* factor.solve(unit, 0);
    for (const earlier of held) eliminate(response, earlier);
    if (!(response.hi[column] > 0)) return true;
    held.push({ column, response });
    add(step, 0, copyWide(step), 0, features, -share);
    eliminate(step, held[held.length - 1]);
    yield;
  }
}

/** Gives a sign to the columns that would lower the objective fastest. Returns whether there were any. */
function admit(
  { deviation, moments, intercept }: System,
  gradient: Float64Array,
  signs: Float64Array,
  penalty: Penalty,
  slack: number,
): boolean {
  const gain = (j: number) => excessOf(gradient[j], penalty) / deviation[j];
  const wanting: number[] = [];
  let room = penalty.l2 > 0 ? Number.POSITIVE_INFINITY : moments.count - Number(intercept);
  for (let j = 0; j < signs.length; j++) {
    if (signs[j] !== 0) room--;
    else if (deviation[j] > 0 && gain(j) > slack) wanting.push(j);
  }
  for (const j of wanting.sort((a, b) => gain(b) - gain(a)).slice(0, clamp(room, 1, MOST_ADMITTED)))
    signs[j] = -Math.sign(gradient[j]);
  return wanting.length > 0;
}

/**
 * Moves `terms` to the minimum, or as near as the arithmetic allows, and returns the squares' gradient there.
 * `start` is that gradient now, and need only be right on the active columns.
 */
export function* polish(
  system: System,
  factors: SubsetFactors,
  terms: WideArray,
  start: WideArray,
  penalty: Penalty,
): Steps<WideArray> {
  const { size } = system.second;
  const { wide } = factors;
  const signs = terms.hi.slice(0, size - 1).map(Math.sign);
  let gradient = start;
  let lastMinimum: Float64Array | undefined;
  // Each round lowers the objective, so only rounding could make them cycle.
  for (let round = 0; round < 50 + 2 * size; round++) {
    if (round > 0) yield;
    const factor = yield* factors.damped(nonZeroIndices(signs), penalty.l2);
    if (!factor) return yield* factors.times(terms);
    const step = yield* factor.solve(activeGradient(gradient, terms, signs, penalty), 0);
    const dropped = yield* takeStep(factor, terms, signs, step, wide);
    gradient = yield* factors.times(terms);
    if (dropped) continue;
    if (lastMinimum?.every((sign, j) => sign === signs[j])) break;
    lastMinimum = signs.slice();
    const slack = sumRounding(size, wide) * sumOfProducts(terms.hi, system.deviation);
    if (!admit(system, gradient.hi, signs, penalty, slack)) break;
  }
  return gradient;
}
