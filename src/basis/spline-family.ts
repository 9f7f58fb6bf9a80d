// B-splines for the GPU: a polynomial for each function on each piece, and a coordinate that counts the pieces.
// The piece is found before x is rounded, so steps fall on the right side of their knots, however uneven those are.
import { clamp, EPSILON_64 } from '../base/numbers.js';
import type { Family } from './program.js';

/**
 * The Cox–de Boor recurrence on polynomials in t = (x − origin)/length, for the interval that starts at knot `first`.
 * `growth` bounds the sum of the coefficients' sizes.
 */
function polynomialsOn(knots: readonly number[], first: number, degree: number, origin: number) {
  const length = knots[first + 1] - knots[first];
  let rows = [[1]];
  let growth = 1;
  for (let step = 1; step <= degree; step++) {
    const next = Array.from({ length: step + 1 }, () => Array<number>(step + 1).fill(0));
    let steepest = 0;
    rows.forEach((row, r) => {
      const left = knots[first + r + 1 - step];
      const support = knots[first + r + 1] - left;
      const [share, slope] = [(origin - left) / support, length / support];
      steepest = Math.max(steepest, slope);
      for (let k = 0; k <= step; k++) {
        const rise = share * (row[k] ?? 0) + slope * (row[k - 1] ?? 0);
        next[r][k] += (row[k] ?? 0) - rise;
        next[r + 1][k] += rise;
      }
    });
    rows = next;
    growth *= 1 + 2 * steepest;
  }
  return { rows, growth };
}

/** `allKnots` has `degree` more beyond each end. Past the ends the functions are polynomials of `outerDegree`. */
export function splineFamily(allKnots: readonly number[], degree: number, outerDegree: number, count: number): Family {
  const knots = allKnots.slice(degree, allKnots.length - degree);
  const intervals = knots.length - 1;
  const origin = intervals / 2 + 1;
  const [constants, slopes] = [[origin, intervals, degree], [] as number[]];
  // The largest coefficient of each power past the ends.
  const outer = Array<number>(outerDegree + 1).fill(0);
  let growth = 0;
  for (let piece = 0; piece <= knots.length; piece++) {
    const interval = clamp(piece - 1, 0, intervals - 1);
    const inside = interval === piece - 1;
    const kept = inside ? degree : outerDegree;
    const own = polynomialsOn(allKnots, degree + interval, degree, knots[Math.max(piece - 1, 0)]);
    growth = Math.max(growth, own.growth);
    slopes.push(kept && 1 / (knots[interval + 1] - knots[interval]));
    for (const row of own.rows) {
      constants.push(...row.fill(0, kept + 1));
      for (let k = 1; !inside && k <= kept; k++) outer[k] = Math.max(outer[k], Math.abs(row[k]));
    }
  }

  // Only the functions of the end intervals go on.
  const beyond = (index: number, farthest: number) =>
    outerDegree && (index <= degree || index >= intervals - 1) ? Math.max(0, farthest - intervals / 2) : 0;
  return {
    shape: 'splines',
    count,
    axes: [{ input: 0, origin, rate: 1, knots, slopes }],
    constants,
    reach: origin + 2 ** 12,
    radius: (index, farthest) => outer.reduce((sum, size, k) => sum + size * beyond(index, farthest) ** k, 0.5),
    error(index, farthest) {
      const past = beyond(index, farthest);
      // Each power adds the rounding of a product, of a coefficient, and through the slope, of the coordinate.
      const within = degree * (2 ** -45 + EPSILON_64 * (9 * growth + 4 * (origin + farthest)));
      return past ? within * growth * Math.max(1, past) ** outerDegree : within;
    },
  };
}
