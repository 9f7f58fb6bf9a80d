// The fit that has only an intercept and the offsets. It is where an iteration may start, and what a deviance is held to.

import { GramianError } from '../base/errors.js';
import { clamp } from '../base/numbers.js';
import { DISTRIBUTIONS, entropy, type OneResponseFamily, timesLog } from './families.js';
import { eachResponse, type Responses } from './responses.js';
import type { Reweighting } from './reweighting.js';

export interface NullModel {
  /** The intercept, or 0 in a fit with none. */
  readonly level: number;
  readonly deviance: number;
  readonly meanTarget: number;
  /** What the link's loss exceeds the deviance by. */
  readonly perfectLoss: number;
}

type Term = (y: number, offset: number, weight: number) => number;

function sumOf({ rows, y, cols, weights }: Responses, term: Term): number {
  let sum = 0;
  for (let row = 0; row < rows; row++) sum += term(y[row * cols], cols > 1 ? y[2 * row + 1] : 0, weights?.[row] ?? 1);
  return sum;
}

/** Each term's sum over the rows. */
export async function sumsOver(rows: Reweighting, ...terms: Term[]): Promise<number[]> {
  const sums = terms.map(() => 0);
  await eachResponse(await rows.open(), (block) => {
    for (const [k, term] of terms.entries()) sums[k] += sumOf(block, term);
  });
  return sums;
}

/** Sums that give most null models in closed form. They have a loop of their own, since every fit needs them. */
async function totalsOf(rows: Reweighting, family: OneResponseFamily) {
  const totals = { weight: 0, y: 0, offset: 0, exposure: 0, ofLogs: 0, hasOffsets: false };
  await eachResponse(await rows.open(), ({ rows: count, y, cols, weights }) => {
    let [weight, target, offset, exposure, ofLogs] = [0, 0, 0, 0, 0];
    for (let row = 0; row < count; row++) {
      const own = weights ? weights[row] : 1;
      const value = y[row * cols];
      const by = cols > 1 ? y[2 * row + 1] : 0;
      weight += own;
      target += own * value;
      offset += own * by;
      if (family === 'binomial') ofLogs += value * (1 - value) > 0 ? own * entropy(value) : 0;
      else if (family === 'poisson') {
        exposure += by ? own * Math.exp(by) : own;
        ofLogs += own * (timesLog(value) - value * by);
      } else exposure += own * value * (by ? Math.exp(-by) : 1);
    }
    totals.weight += weight;
    totals.y += target;
    totals.offset += offset;
    totals.exposure += exposure;
    totals.ofLogs += ofLogs;
    totals.hasOffsets = cols > 1;
  });
  return totals;
}

/** Newton's method on the one unknown. Steps of at most 1 cannot cycle, and longer ones are halved at each turn. */
async function binomialLevel(rows: Reweighting, start: number): Promise<number> {
  const { pull, weight } = DISTRIBUTIONS.binomial;
  for (let [level, last, longest] = [start, 0, 8]; ; ) {
    const [slope, curvature] = await sumsOver(
      rows,
      (y, offset, own) => own * pull(y, level + offset),
      (y, offset, own) => own * weight(y, level + offset),
    );
    if (slope * last < 0) longest /= 2;
    last = clamp(slope / curvature || 0, -longest, longest);
    level += last;
    if (Math.abs(last) < 1e-5) return level;
  }
}

export async function nullModelOf(rows: Reweighting, family: OneResponseFamily): Promise<NullModel> {
  const { weight, y, offset, exposure, ofLogs, hasOffsets } = await totalsOf(rows, family);
  const meanTarget = y / weight;
  if (family === 'poisson' && meanTarget < 1e-50)
    throw new GramianError('OUT_OF_RANGE', `The mean of the target is ${meanTarget}. Rescale it to above 1e-50.`);
  const perfectLoss = family === 'binomial' ? 2 * ofLogs : 0;
  let level = 0;
  if (rows.intercept && family === 'binomial') {
    level = Math.log(y / (weight - y)) - offset / weight;
    if (hasOffsets) level = await binomialLevel(rows, level);
    else if (perfectLoss === 0) return { level, deviance: 2 * weight * entropy(meanTarget), meanTarget, perfectLoss };
  } else if (rows.intercept && family === 'poisson') {
    level = Math.log(y / exposure);
    const deviance = 2 * (ofLogs - y * level);
    if (deviance > 1e-6 * (Math.abs(ofLogs) + y)) return { level, deviance, meanTarget, perfectLoss };
  } else if (rows.intercept) level = Math.log(exposure / weight);
  const { deviance } = DISTRIBUTIONS[family];
  const [sum] = await sumsOver(rows, (value, by, own) => own * deviance(value, level + by));
  return { level, deviance: Math.max(sum, 0), meanTarget, perfectLoss };
}
