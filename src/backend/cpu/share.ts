import { floats } from '../../floats.js';
import { LONG_SLAB_ROWS } from '../../input/stager.js';
import { clamp, powerOfTwoBelow } from '../../numbers.js';
import type { Workspace } from '../../simd/workspace.js';
import { finish, type Steps } from '../../steps.js';
import type { Design } from '../design.js';
import { chebyshevSummer } from './summers/chebyshev.js';
import { byteSummer, plainSummer, randomizedSummer } from './summers/gram.js';
import { productSummer } from './summers/products.js';
import { slicedSummer } from './summers/slices.js';
import { type Summer, UNFINISHED } from './summers/summer.js';
import type { Tally, Task } from './task.js';

/** A thread's sums, on their way to the calling thread. */
export interface Subtotal {
  readonly count: number;
  readonly peak: Float64Array;
  readonly totals: Float64Array[];
}

function summerFor(space: Workspace, design: Design, task: Task): Summer {
  switch (task.kind) {
    case 'f64':
      return plainSummer(space, design);
    case 'f32':
      return randomizedSummer(space, design, task.scale);
    case 'preconditioned':
      return randomizedSummer(space, design, task.scale, task.lower);
    case 'i8':
      return byteSummer(space, design, task.divisor);
    case 'extended':
      return slicedSummer(space, design, task.slices);
    case 'chebyshev':
      return chebyshevSummer(space, design);
    case 'products':
      return productSummer(space, design, task.operand, task.measure);
  }
}

/** Rows between folds: few enough for float64 to sum well, and enough to make a fold cheap beside them. */
export function runRowsOf({ data, width }: Design, { kind }: Task): number {
  if (kind === 'products') return powerOfTwoBelow(clamp(2 ** 19 / width, width < 2 ** 14 ? 128 : 64, 4096));
  // A short, wide pass, such as a stream's chunk, must still divide among threads.
  const divisible = Math.max(data.rows / 6, 256, 2 ** 23 / (width * width));
  const longest = kind === 'chebyshev' ? LONG_SLAB_ROWS : clamp(2 ** 19 / width, 1024, 4096);
  return powerOfTwoBelow(Math.min(longest, divisible));
}

/** The rows of a pass that fall to one thread. A run's sums are the same whichever thread makes them. */
export class Share {
  readonly summer: Summer;
  private readonly runRows: number;
  private readonly othersPeak: Float64Array;
  private count = 0;
  private end = 0;
  private inRun = false;
  /** Work on the totals between runs, while it lasts. It ends in false if they are not finite. */
  private upkeep?: Steps<unknown>;

  constructor(space: Workspace, design: Design, task: Task) {
    this.othersPeak = floats(design.width);
    this.runRows = runRowsOf(design, task);
    this.summer = summerFor(space, design, task);
    this.upkeep = this.summer.totals.prepare();
  }

  /** Takes on rows `start` up to `end`. `start` must be the first of a run. */
  assign(start: number, end: number): void {
    this.end = end;
    this.summer.stager.confine(start, start);
  }

  /** Adds the next block and returns its rows: 0 when the assigned rows are done, and `UNFINISHED` within a block. */
  step(): number {
    const { summer, runRows, end } = this;
    const { stager } = summer;
    for (;;) {
      if (this.inRun) {
        const rows = summer.step();
        if (rows > 0) this.count += rows;
        if (rows) return rows;
        summer.endRun?.();
        this.inRun = false;
        if (!summer.exact) this.upkeep = summer.totals.foldInSteps();
      }
      if (this.upkeep) {
        const { done, value: finite } = this.upkeep.next();
        if (!done) return UNFINISHED;
        this.upkeep = undefined;
        if (finite === false) stager.recheck();
      }
      const { position } = stager;
      this.inRun = position < end;
      if (!this.inRun) return 0;
      stager.confine(position, Math.min(position + runRows, end));
      summer.startRun?.(position);
    }
  }

  subtotal(): Subtotal {
    finish(this.settle());
    return { count: this.count, peak: this.peak().slice(), totals: this.summer.totals.copyOut() };
  }

  /** Only between assignments. */
  *absorb({ count, peak, totals }: Subtotal): Steps<void> {
    yield* this.settle();
    this.count += count;
    this.othersPeak.set(peak.map((size, j) => Math.max(size, this.othersPeak[j])));
    yield* this.summer.totals.absorb(totals);
  }

  *tally(): Steps<Tally> {
    if (this.summer.exact) yield* this.settle();
    const { sums, sizes } = yield* this.summer.totals.read(!!this.summer.rounded);
    return { count: this.count, peak: this.peak(), sums, sizes };
  }

  private *settle(): Steps<void> {
    if (this.summer.exact) yield* this.summer.totals.foldInSteps();
  }

  private peak(): Float64Array {
    const { othersPeak, summer } = this;
    const peak = summer.frames?.read('peak') ?? othersPeak;
    for (let j = 0; j < peak.length; j++) peak[j] = Math.max(peak[j], othersPeak[j]);
    return peak;
  }
}
