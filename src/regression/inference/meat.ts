// The middle of a sandwich: the variance of Σ s·e·u over the rows, where s is a row's share of the weight and e its
// residual. The estimators differ in which rows' terms may be correlated.

import { GramianError } from '../../base/errors.js';
import type { Dataset } from '../../rows/dataset.js';
import { NO_LABEL } from '../../rows/labels.js';
import type { Block, Sweep } from './sweep.js';

/** Next to weights of about 1, one this small adds nothing. */
const NEGLIGIBLE = 1e-150;
/** The most values that the sums of clusters, or the rows of a window, may take. That is a gigabyte. */
const MOST_VALUES = 2 ** 27;
/** Rows that are worth a call to the Gram kernel. */
const GRAM_ROWS = 2048;

/** For one target. */
export interface Meat {
  /** The most rows whose terms were added before they were squared. */
  readonly longestSum: number;
  /** How many clusters had a row that counts. */
  readonly clusters?: number;
  /** Row i of the block adds the term `scores[i]` times its outputs. */
  add(block: Block, scores: Float64Array, data: Dataset): void | Promise<void>;
  /** A square matrix over all the sweep's outputs. */
  finish(): Promise<Float64Array>;
}

function tooMany(option: string, count: number, size: number): GramianError {
  const message = `${count} ${option} of ${size} columns pass the limit of ${MOST_VALUES} for their product. Use fewer.`;
  return new GramianError('TOO_WIDE', message, { option });
}

/** White's: no two rows are correlated. */
export function rowMeat(sweep: Sweep): Meat {
  const sums = new Float64Array(sweep.size ** 2);
  const squared = (score: number) => (score * score > NEGLIGIBLE ? score * score : 0);
  return {
    longestSum: 1,
    add: (block, scores) => sweep.addGram(block, scores.map(squared), 1, sums),
    finish: async () => sweep.job.run(sweep.gramOfOutputs(sums)),
  };
}

/** Liang and Zeger's: the rows of a cluster may be correlated in any way. */
export class ClusterMeat implements Meat {
  longestSum = 0;
  clusters = 0;
  private sums = new Float64Array(0);
  private readonly sizes: number[] = [];

  constructor(private readonly sweep: Sweep) {}

  add(block: Block, scores: Float64Array, data: Dataset): void {
    const { sweep, sizes } = this;
    const { size } = sweep;
    const { rows, places } = block;
    const labels = data.labels as NonNullable<Dataset['labels']>;
    this.makeRoom(labels.source.list.length);
    const codes = new Float64Array(places[rows - 1] + 1 - places[0]);
    labels.copyRows(places[0], codes.length, codes, 0);
    for (let row = 0; row < rows; row++) {
      const code = codes[places[row] - places[0]];
      if (code === NO_LABEL)
        throw labels.source.missing(data.x.rowNumber?.(places[row]) ?? places[row], 'Give it a cluster');
      if (sizes[code] === 0) this.clusters++;
      this.longestSum = Math.max(this.longestSum, ++sizes[code]);
      sweep.addRow(block, row, scores[row], this.sums, code * size);
    }
  }

  /** The sums are mapped before they are squared, since within a cluster that has a level of its own they cancel. */
  async finish(): Promise<Float64Array> {
    const { sweep, sizes } = this;
    const outputs = sweep.plan.map.offset.length;
    const meat = new Float64Array(outputs ** 2);
    for (let first = 0; first < sizes.length; first += GRAM_ROWS) {
      const sums = this.sums.subarray(first * sweep.size, Math.min(first + GRAM_ROWS, sizes.length) * sweep.size);
      await sweep.addDenseGram(await sweep.job.run(sweep.toOutputs(sums)), outputs, undefined, 1, meat);
    }
    return meat;
  }

  private makeRoom(clusters: number): void {
    const { size } = this.sweep;
    if (clusters * size > MOST_VALUES) throw tooMany('clusters', clusters, size);
    while (this.sizes.length < clusters) this.sizes.push(0);
    if (clusters * size <= this.sums.length) return;
    const before = this.sums;
    this.sums = new Float64Array(Math.min(Math.max(clusters * size, 2 * before.length), MOST_VALUES));
    this.sums.set(before);
  }
}

/**
 * Newey and West's: rows up to `lags` apart may be correlated. Two rows l apart share lags + 1 − l of the windows of
 * lags + 1 neighbouring rows, so the squares of the windows' sums give Bartlett's weights at one product a row.
 */
export class WindowMeat implements Meat {
  readonly longestSum: number;
  /** The terms of the rows in the window, as a ring. */
  private readonly terms: Float64Array;
  private readonly window: Float64Array;
  private readonly waiting: Float64Array;
  private readonly sums: Float64Array;
  private seen = 0;

  constructor(
    private readonly sweep: Sweep,
    lags: number,
  ) {
    const { size } = sweep;
    if (lags * size > MOST_VALUES) throw tooMany('lags', lags, size);
    this.longestSum = lags + 1;
    [this.terms, this.window, this.waiting, this.sums] = [lags + 1, 1, GRAM_ROWS, size].map(
      (rows) => new Float64Array(rows * size),
    );
  }

  async add(block: Block, scores: Float64Array): Promise<void> {
    for (let row = 0; row < block.rows; row++) if (this.advance(block, row, scores[row])) await this.square(GRAM_ROWS);
  }

  async finish(): Promise<Float64Array> {
    for (let lag = 1; lag < this.longestSum; lag++) if (this.advance()) await this.square(GRAM_ROWS);
    await this.square(this.seen % GRAM_ROWS);
    return this.sweep.job.run(this.sweep.gramOfOutputs(this.sums));
  }

  /** Moves the window on by one row, or past the end. Returns whether the waiting sums are now full. */
  private advance(block?: Block, row = 0, score = 0): boolean {
    const { terms, window, waiting, sweep } = this;
    const size = window.length;
    const [at, to] = [(this.seen % this.longestSum) * size, (this.seen % GRAM_ROWS) * size];
    // Summed afresh once a turn, so that the rounding of a spike leaves soon after it does.
    if (at === 0) {
      for (let j = 0; j < size; j++) window[j] = 0;
      for (let from = 0; from < terms.length; from += size) for (let j = 0; j < size; j++) window[j] += terms[from + j];
    }
    for (let j = 0; j < size; j++) {
      window[j] -= terms[at + j];
      terms[at + j] = 0;
    }
    if (block) sweep.addRow(block, row, score, terms, at);
    for (let j = 0; j < size; j++) waiting[to + j] = window[j] += terms[at + j];
    return ++this.seen % GRAM_ROWS === 0;
  }

  private async square(rows: number): Promise<void> {
    const { sweep, waiting, sums } = this;
    await sweep.addGramOfSums(waiting.subarray(0, rows * sweep.size), this.longestSum, 1 / this.longestSum, sums);
  }
}
