// How long a job would take on each backend: its amounts of each kind of work, times rates that begin as those of a
// laptop with an integrated GPU, and follow the times that jobs are seen to take.
import { clamp } from '../base/numbers.js';

/** A job, as the cost model sees it. */
export interface Load {
  /** Values that the CPU would read and write, and its multiply-adds. */
  readonly cpu: { readonly values: number; readonly work: number };
  /** Values that would cross to the GPU and back, and its multiply-adds. */
  readonly gpu: { readonly values: number; readonly work: number };
  readonly threads: number;
}

/** Milliseconds for a call, a value and a multiply-add. The CPU's last is that of one thread. */
const FIRST_RATES = { cpu: [0.1, 0.9e-6, 0.07e-6], gpu: [3, 2e-6, 0.004e-6] };
/** Milliseconds to open a device and compile its kernels. */
const START_MS = 100;
/** A time counts as at most this many times off, so that one stalled job cannot rule a backend out. */
const MOST_SURPRISE = 8;
/** The share of a surprise, in its logarithm, that is believed. */
const GAIN = 0.5;
/** Clocks are coarse, and a shorter job shows mostly how warm its code is. */
const LEAST_TELLING_MS = 2;

type Side = keyof typeof FIRST_RATES;

const total = (terms: number[]) => terms.reduce((sum, term) => sum + term);

export class CostModel {
  private readonly rates = { cpu: [...FIRST_RATES.cpu], gpu: [...FIRST_RATES.gpu] };
  /** What starting the GPU would still cost, less what it would have saved so far. */
  private startMs = START_MS;
  private compiled = false;

  /** Jobs that each save too little to repay the start add up, until together they would have. */
  prefersGpu(load: Load): boolean {
    const saving = total(this.terms('cpu', load)) - total(this.terms('gpu', load));
    if (saving <= 0) return false;
    this.startMs -= saving;
    return this.startMs <= 0;
  }

  /** Each rate takes the blame for a surprise by its share of the forecast. */
  observe(side: Side, load: Load, ms: number): void {
    const terms = this.terms(side, load);
    const forecast = total(terms);
    const first = side === 'gpu' && !this.compiled;
    this.compiled ||= first;
    // The first job on a GPU times its compiler too.
    if (first || Math.max(ms, forecast) < LEAST_TELLING_MS) return;
    const surprise = clamp(ms / forecast, 1 / MOST_SURPRISE, MOST_SURPRISE);
    this.rates[side] = this.rates[side].map((rate, k) => rate * surprise ** ((GAIN * terms[k]) / forecast));
  }

  private terms(side: Side, load: Load): number[] {
    const { values, work } = load[side];
    return [1, values, side === 'cpu' ? work / load.threads : work].map((amount, k) => amount * this.rates[side][k]);
  }
}
