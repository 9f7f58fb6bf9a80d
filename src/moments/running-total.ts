import type { Steps } from '../base/steps.js';
import { merge } from './merge.js';
import type { Moments } from './moments.js';

/** Up to this many columns, Moments are small enough to hold several at once. */
const NARROW = 64;

/** The sum of any number of Moments. */
export class RunningTotal {
  private readonly parts: Moments[] = [];

  /** Narrow parts merge only with those of like size, since a polynomial's error bound grows each time that its range does. */
  *add(part: Moments): Steps<void> {
    const { parts } = this;
    const ratio = part.features + part.targets > NARROW ? Number.POSITIVE_INFINITY : 4;
    let first = parts.length;
    for (let count = part.count; first > 0 && parts[first - 1].count <= ratio * count; ) count += parts[--first].count;
    parts.push(first < parts.length ? yield* merge([...parts.splice(first), part]) : part);
  }

  get isEmpty(): boolean {
    return this.parts.length === 0;
  }

  /** Only if it is not empty. */
  *value(): Steps<Moments> {
    return this.parts.length > 1 ? yield* merge(this.parts) : this.parts[0];
  }
}
