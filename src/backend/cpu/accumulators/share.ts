import { floats } from '../../../base/floats.js';
import { clamp, powerOfTwoBelow } from '../../../base/numbers.js';
import { finish, type Steps } from '../../../base/steps.js';
import { addScaledWide, copyWide, type WideArray } from '../../../base/wide.js';
import { LONG_SLAB_ROWS } from '../../../rows/stager.js';
import type { Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { type Accumulator, UNFINISHED } from './accumulator.js';
import { chebyshevAccumulator } from './chebyshev.js';
import { byteAccumulator, plainAccumulator, randomizedAccumulator } from './gram.js';
import { levelAccumulator } from './levels.js';
import { productAccumulator } from './products.js';
import { scoreAccumulator } from './scores.js';
import { slicedAccumulator } from './slices.js';
import { SPLINE_RUN_ROWS, splineAccumulator } from './splines.js';
import { outputsOf, type PassSums, type Summation } from './summation.js';

/** A thread's sums, on their way to the calling thread. */
export interface Subtotal {
  readonly count: number;
  readonly peak: Float64Array;
  readonly totals: Float64Array;
  readonly further?: WideArray;
}

function accumulatorFor(space: Workspace, design: Design, summation: Summation): Accumulator {
  switch (summation.kind) {
    case 'f64':
      return plainAccumulator(space, design);
    case 'f32':
      return randomizedAccumulator(space, design, summation.scale);
    case 'preconditioned':
      return randomizedAccumulator(space, design, summation.scale, summation.lower);
    case 'i8':
      return byteAccumulator(space, design, summation.divisor);
    case 'extended':
      return slicedAccumulator(space, design, summation.slices);
    case 'chebyshev':
      return chebyshevAccumulator(space, design);
    case 'splines':
      return splineAccumulator(space, design);
    case 'levels':
      return levelAccumulator(space, design, summation);
    case 'products':
      return productAccumulator(space, design, summation);
    case 'scores':
      return scoreAccumulator(space, design, summation);
  }
}

/** Rows between folds: few enough for float64 to sum well, and enough to make a fold cheap beside them. */
export function runRowsOf({ data, width }: Design, summation: Summation): number {
  const { kind } = summation;
  if (kind === 'scores') return powerOfTwoBelow(clamp(2 ** 18 / Math.max(data.x.cols, outputsOf(summation)), 32, 4096));
  if (kind === 'products') return powerOfTwoBelow(clamp(2 ** 19 / width, width < 2 ** 14 ? 128 : 64, 4096));
  if (kind === 'splines') return SPLINE_RUN_ROWS;
  // A short, wide pass, such as a stream's chunk, must still divide among threads.
  const divisible = Math.max(data.rows / 6, 256, 2 ** 23 / (width * width));
  const longest = kind === 'chebyshev' ? LONG_SLAB_ROWS : clamp(2 ** 19 / width, 1024, 4096);
  return powerOfTwoBelow(Math.min(longest, divisible));
}

function raise(peak: Float64Array, to: Float64Array): Float64Array {
  for (let j = 0; j < peak.length; j++) peak[j] = Math.max(peak[j], to[j]);
  return peak;
}

/** The rows of a pass that fall to one thread. A run's sums are the same whichever thread makes them. */
export class Share {
  readonly accumulator: Accumulator;
  private readonly runRows: number;
  private readonly othersPeak: Float64Array;
  private count = 0;
  private end = 0;
  private inRun = false;
  /** Work on the totals between runs, while it lasts. It ends in false if they are not finite. */
  private upkeep?: Steps<unknown>;

  constructor(space: Workspace, design: Design, summation: Summation) {
    this.othersPeak = floats(design.width);
    this.runRows = runRowsOf(design, summation);
    this.accumulator = accumulatorFor(space, design, summation);
    this.upkeep = this.accumulator.totals.prepare();
  }

  /** Takes on rows `start` up to `end`. `start` must be the first of a run. `output` takes their outputs. */
  assign(start: number, end: number, output?: Float64Array): void {
    this.accumulator.writeTo?.(output);
    this.end = end;
    this.accumulator.stager.confine(start, start);
  }

  /** Adds the next block and returns its rows: 0 when the assigned rows are done, and `UNFINISHED` within a block. */
  addNext(): number {
    const { accumulator, runRows, end } = this;
    const { stager } = accumulator;
    for (;;) {
      if (this.inRun) {
        const rows = accumulator.addNext();
        if (rows > 0) this.count += rows;
        if (rows) return rows;
        accumulator.endRun?.();
        this.inRun = false;
        if (!accumulator.exact) this.upkeep = accumulator.totals.fold();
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
      accumulator.startRun?.(position);
    }
  }

  subtotal(): Subtotal {
    finish(this.settle());
    const totals = this.accumulator.totals.copyOut();
    return { count: this.count, peak: this.peak().slice(), totals, further: this.further() };
  }

  /** Only between assignments. */
  *absorb({ count, peak, totals, further }: Subtotal): Steps<void> {
    yield* this.settle();
    this.count += count;
    raise(this.othersPeak, peak);
    yield* this.accumulator.totals.absorb(totals);
    const own = this.accumulator.further?.();
    if (own && further) addScaledWide(own, 0, further, 0, own.hi.length, 1);
  }

  *sums(): Steps<PassSums> {
    if (this.accumulator.exact) yield* this.settle();
    const { sums, sizes } = yield* this.accumulator.totals.read(!!this.accumulator.rounded);
    return { count: this.count, peak: this.peak(), sums, sizes, further: this.further() };
  }

  private further(): WideArray | undefined {
    const view = this.accumulator.further?.();
    return view && copyWide(view);
  }

  private *settle(): Steps<void> {
    if (this.accumulator.exact) yield* this.accumulator.totals.fold();
  }

  private peak(): Float64Array {
    const { othersPeak, accumulator } = this;
    return raise(accumulator.frames?.read('peak') ?? othersPeak, othersPeak);
  }
}
