import type { Steps } from '../base/steps.js';
import { merge } from './merge.js';
import type { Moments } from './moments.js';

/** Up to this many columns, Moments are small enough to hold many at once. */
const NARROW = 64;
const NARROW_FAN_IN = 64;

function* merged(parts: readonly Moments[]): Steps<Moments> {
  return parts.length === 1 ? parts[0] : yield* merge(parts);
}

/**
 * The sum of any number of Moments. Narrow ones are merged as a tree, since a polynomial's error bound grows each
 * time that its range does.
 */
export class RunningTotal {
  private readonly levels: Moments[][] = [];

  *add(part: Moments, level = 0): Steps<void> {
    this.levels[level] ??= [];
    const waiting = this.levels[level];
    waiting.push(part);
    if (part.features + part.targets > NARROW) this.levels[level] = [yield* merged(waiting)];
    else if (waiting.length === NARROW_FAN_IN) yield* this.add(yield* merged(waiting.splice(0)), level + 1);
  }

  *value(): Steps<Moments | undefined> {
    const parts = this.levels.flat();
    return parts.length > 0 ? yield* merged(parts) : undefined;
  }
}
