// A cubic carries the slopes at a gap's sides on into it, which is the best guess for a short gap. Across a long one it
// swings far out of the range of y, and a straight bridge is the better guess.

import type { Solved } from '../regression/errors.js';
import type { Curve } from './mixed-model.js';
import type { Gap } from './roughness.js';

/** A spline function that varies by no more than this reaches no row. */
const EMPTY = 1e-12;

function gapsOf({ polygon }: Curve, empty: readonly boolean[]): Gap[] {
  const gaps: Gap[] = [];
  for (let first = empty.indexOf(true), end = 0; first >= 0; first = empty.indexOf(true, end)) {
    end = empty.indexOf(false, first);
    if (end < 0) break;
    if (polygon.degree === 3 && first >= 3 && end - first > 1 && end <= polygon.kinks - 1) gaps.push([first, end]);
  }
  return gaps;
}

/** The same curve, unless in some gap its coefficients leave the range of the others by more than that range. */
export function bridgedIfWild(curve: Curve, { system, fits: [{ weights }] }: Solved): Curve {
  const { columns } = curve;
  const empty = columns.map((j) => system.deviation[j] <= EMPTY + system.moments.noise.values[j]);
  const supported = columns.flatMap((j, at) => (empty[at] ? [] : weights.hi[j]));
  // The function that is left out has the coefficient 0.
  const [least, greatest] = [Math.min(...supported, 0), Math.max(...supported, 0)];
  const isWild = (j: number) => weights.hi[j] < 2 * least - greatest || weights.hi[j] > 2 * greatest - least;
  const bridges = gapsOf(curve, empty);
  return bridges.some((gap) => columns.slice(...gap).some(isWild)) ? { ...curve, bridges } : curve;
}
