import { floats } from '../../floats.js';
import { randomSource } from '../../numbers.js';
import type { Workspace } from '../../simd/workspace.js';
import type { WideArray } from '../../wide/wide.js';
import type { Noise } from '../backend.js';
import type { Design } from '../design.js';
import type { Packer } from '../packer.js';
import type { Panels } from '../panels.js';
import type { Totals } from './totals.js';

/** One pass of ZᵀZ over a design's rows. */
export interface Pass {
  readonly space: Workspace;
  readonly design: Design;
  readonly packer: Packer;
  readonly totals: Totals;
}

/** One rung's arithmetic. */
export interface Summer {
  /** Adds the next block to the totals, and returns its rows. */
  step(): number;
  /** Turns the totals into ZᵀZ, in place, and returns the noise that the rung measured. */
  finish?(sums: WideArray, peak: Float64Array): Partial<Noise>;
}

export function plainSummer({ packer, totals }: Pass, block: Panels): Summer {
  return {
    step() {
      const rows = packer.packPanels(block);
      if (rows) totals.addCross(block);
      return rows;
    },
  };
}

/** Gives each block a random gain and takes it out after the sum, so that blocks round independently on any data. */
export class RandomRuns implements Summer {
  private before: Float64Array;
  private after: Float64Array;
  /** For each column, the norm of its blocks' sums of squares. */
  private readonly norms: Float64Array;
  private readonly random = randomSource(1);

  /** `prepare` may change each packed block. */
  constructor(
    private readonly pass: Pass,
    private readonly block: Panels,
    private readonly prepare?: () => void,
  ) {
    [this.before, this.after, this.norms] = [0, 0, 0].map(() => floats(pass.design.width));
  }

  nextGain(): number {
    return 1.5 + 0.28 * this.random();
  }

  step(): number {
    const { pass, block, before, after, norms } = this;
    const gain = this.nextGain();
    const rows = pass.packer.packPanels(block, gain);
    if (!rows) return 0;
    this.prepare?.();
    pass.totals.addCross(block, block, 1 / (gain * gain));
    pass.totals.diagonal(after);
    for (let j = 0; j < norms.length; j++) {
      // Squares of these may overflow, and Math.hypot is slow.
      const energy = after[j] - before[j];
      const unit = energy + norms[j];
      if (unit !== 0) norms[j] = unit * Math.sqrt((energy / unit) ** 2 + (norms[j] / unit) ** 2);
    }
    this.before = after;
    this.after = before;
    return rows;
  }

  /** What each column's rounding errors go by: at least the norm of its largest block, and at most its own. */
  sizes(): Float64Array {
    return this.norms.map(Math.sqrt);
  }
}
