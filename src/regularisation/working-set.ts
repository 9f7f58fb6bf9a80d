// A lasso uses few of many columns. So it is fitted to a working set of them, and one product with its residuals then
// shows which of the others would enter. Once none would, at any α and in any fold, the fit is that of all the columns.

import { plainDesign } from '../backend/design.js';
import { GramianError } from '../base/errors.js';
import { floats, tabulate } from '../base/floats.js';
import { inTurn, type Steps } from '../base/steps.js';
import { identity } from '../basis/identity.js';
import { combineRows, dot, dotRows } from '../linalg/dense.js';
import { MAX_COLUMNS } from '../moments/moments.js';
import { inMemory, type OpenRows } from '../precision/open.js';
import { type Columns, columnsOf, gathered, penaltyFactors } from '../regression/wide/columns.js';
import { fitsMoments, isWide, type Reduction, type WideOptions } from '../regression/wide/reduction.js';
import { inRowSpace } from '../regression/wide/row-space.js';
import { type Residuals, Screen, strongest } from '../regression/wide/screen.js';
import { toTable } from '../rows/table.js';
import { type Workspace, withWorkspaceAsync } from '../simd/workspace.js';
import { type Alphas, defaultL1Ratio, GRID_DEPTH } from './alphas.js';
import { type FoldOptions, foldsOf } from './folds.js';
import { type Outlook, type Room, roomOn, scout } from './scout.js';

/** Under this many columns, or this many for each row, the Moments of them all cost little more than those of a set. */
const [LEAST_COLUMNS, LEAST_COLUMNS_A_ROW] = [512, 3];
const FEWEST = 32;
/** The most of a pull that a trial's own error is taken to hide. */
const GREATEST_DOUBT = 0.01;
const MOST_ROUNDS = 16;
/** Each round may take in this many times the columns of the one before. */
const GROWTH = 1.25;
/** Columns whose exact pulls are found together. */
const BLOCK_COLUMNS = 1024;
/** A column this near to entering may do so once others have, so it belongs to the set. */
const NEARLY = 0.97;

/** One solution on the working set, in the caller's units. */
export interface Trial {
  readonly coefficients: Float64Array;
  readonly intercept: number;
  /** The weight of ‖w‖₁. */
  readonly l1: number;
  /** The estimate of the call's result, which covers its other trials too. */
  readonly error?: number;
  readonly target?: number;
  /** The fold that it left out. */
  readonly fold?: number;
}

/** The penalties that a call asks for. */
export interface Penalties {
  /** A single fit has a list of one. */
  readonly alphas?: Alphas;
  readonly l1Ratio?: number | ArrayLike<number>;
  readonly byFolds?: boolean;
}

type Options = WideOptions & FoldOptions;

const listOf = <T>(given: T | ArrayLike<number>) =>
  typeof given === 'object' ? Array.from(given as ArrayLike<number>) : [given];

class WorkingSet implements Reduction {
  chosen: number[] = [];
  /** The chosen columns of every row, row-major. */
  private values: Float64Array = new Float64Array();
  private rounds = 0;
  private readonly room: Room;

  static *of(space: Workspace, rows: OpenRows<Options>, byFolds?: boolean): Steps<WorkingSet> {
    const { design, options } = rows;
    const { intercept = true, scale, positive = false } = options;
    const columns = yield* columnsOf(design, intercept);
    const origin = intercept ? columns.mean.hi : floats(design.features);
    const factors = penaltyFactors(columns.sizes, scale);
    const screen = yield* Screen.of(space, columns, origin, factors, positive);
    const foldOf = new Int32Array(design.data.rows).fill(-1);
    const parts = byFolds ? yield* (yield* foldsOf(options, 1)).split(design.data, rows.firstRow) : [];
    for (const [fold, { rows, x }] of parts.entries())
      for (let i = 0; i < rows; i++) foldOf[x.rowNumber?.(i) ?? i] = fold;
    return new WorkingSet(
      rows,
      columns,
      screen,
      origin,
      factors,
      columns.counted.map((row) => foldOf[row]),
    );
  }

  private constructor(
    readonly rows: OpenRows<Options>,
    readonly columns: Columns,
    private readonly screen: Screen,
    private readonly origin: Float64Array,
    private readonly factors: Float64Array,
    /** Each counted row's fold, or −1. */
    private readonly foldOf: readonly number[],
  ) {
    this.room = roomOn(screen);
  }

  /** Scouts every fold and target, as far as these penalties or down to a weight of ‖w‖₁. Returns how far that was. */
  *foresee({ alphas, l1Ratio, byFolds }: Penalties, outlook: Outlook, floor?: number): Steps<number> {
    const { shares, counted, targets, targetSizes } = this.columns;
    const intercept = this.rows.options.intercept ?? true;
    let deepest = Number.POSITIVE_INFINITY;
    for (const [column, size] of targetSizes.entries()) {
      const target = tabulate(counted.length, (i) => targets[counted[i] * targetSizes.length + column]);
      for (const ratio of listOf(l1Ratio ?? defaultL1Ratio(size, alphas))) {
        const listed = typeof alphas === 'object' ? Array.from(alphas, (alpha) => alpha * ratio) : undefined;
        const range = (flat: number) => {
          // A search most often goes a little past its grid.
          const least = floor ?? (listed ? Math.min(...listed) : (flat * GRID_DEPTH) / (byFolds ? 10 : 1));
          deepest = Math.min(deepest, least);
          return [listed ? Math.max(...listed) : flat, least] as const;
        };
        for (const fold of new Set([-1, ...this.foldOf])) {
          const own = shares.map((share, i) => (fold >= 0 && this.foldOf[i] === fold ? 0 : share));
          const route = { target, shares: own, intercept, ridgeShare: (1 - ratio) / ratio, range };
          yield* scout(this.screen, this.room, route, outlook);
        }
      }
    }
    return deepest;
  }

  /** Takes in the used columns and the nearest to entering, up to `fewest` at least. */
  *grow({ used, pulls }: Outlook, fewest: number): Steps<void> {
    const wanted = new Set([...this.chosen, ...used]);
    const outside = pulls.slice();
    for (const j of wanted) outside[j] = 0;
    // The strongest pulls are often on copies of each other, so only so many come in at once.
    const near = strongest(outside, NEARLY, (fewest + used.size / 4) * GROWTH ** this.rounds);
    const lacking = fewest - wanted.size;
    for (const j of near.length < lacking ? strongest(outside, 0, lacking) : near) wanted.add(j);
    this.chosen = [...wanted].sort((a, b) => a - b);
    if (this.chosen.length === 0) this.chosen = [0];
    if (this.chosen.length + this.rows.design.targets > MAX_COLUMNS) {
      const message = `This fit would use over ${MAX_COLUMNS} columns at once. Raise alpha or l1Ratio.`;
      throw new GramianError('TOO_WIDE', message);
    }
    this.values = yield* gathered(this.columns, this.chosen);
    this.rounds++;
  }

  open<Own extends Options>({ design: { data }, options, job, firstRow }: OpenRows<Own>): OpenRows<Own> {
    const x = toTable('x', { data: this.values, rows: data.rows, cols: this.chosen.length });
    return inMemory(plainDesign({ ...data, x }, identity()), options, job, firstRow);
  }

  /**
   * For each column, the most that the squares pull on it in any trial, over what the penalty holds back. A trial's
   * leader is the column outside the set that would enter first.
   */
  *check(trials: readonly Trial[]): Steps<{ pulls: Float64Array; leaders: Set<number> }> {
    const { screen, columns, origin, factors } = this;
    const { counted, shares, targetSizes } = columns;
    const residuals = yield* this.residualsOf(trials);
    const pulls = yield* screen.pulls(residuals, true);
    const error = trials.reduce((most, trial) => Math.max(most, trial.error ?? 0), 0);
    const isChosen = new Set(this.chosen);
    const doubtful: number[] = [];
    for (let j = 0; j < pulls.length; j++) if (!(pulls[j] < 1 - GREATEST_DOUBT) && !isChosen.has(j)) doubtful.push(j);

    const weighted = new Float64Array(trials.length * counted.length);
    for (const [k, { values }] of residuals.entries())
      weighted.set(
        values.map((value, i) => value * shares[i]),
        k * counted.length,
      );
    const [lead, leader] = [floats(trials.length).fill(1), new Int32Array(trials.length).fill(-1)];
    for (let first = 0; first < doubtful.length; first += BLOCK_COLUMNS) {
      const block = doubtful.slice(first, first + BLOCK_COLUMNS);
      const [all, centred] = [yield* gathered(columns, block), floats(counted.length * block.length)];
      yield* inTurn(counted.length, block.length, (i) => {
        for (const [at, j] of block.entries())
          centred[i * block.length + at] = (all[counted[i] * block.length + at] - origin[j]) * factors[j];
      });
      const gradients = yield* combineRows(weighted, centred, counted.length);
      yield* inTurn(block.length, trials.length, (at) => {
        const j = block[at];
        pulls[j] = 0;
        for (const [k, { l1, target = 0 }] of trials.entries()) {
          const gradient = gradients[k * block.length + at];
          const doubt = Math.min((error * targetSizes[target] * screen.units[j]) / l1, GREATEST_DOUBT);
          const pull = (screen.positive ? gradient : Math.abs(gradient)) / l1 + doubt;
          pulls[j] = Math.max(pulls[j], pull);
          if (pull >= lead[k]) [lead[k], leader[k]] = [pull, j];
        }
      });
    }
    return { pulls, leaders: new Set(leader.filter((j) => j >= 0)) };
  }

  async lift(found: Float64Array, intercepts: ArrayLike<number>) {
    const [{ chosen }, { features }] = [this, this.rows.design];
    const coefficients = new Float64Array(intercepts.length * features);
    const spread = (k: number) => {
      // Memory that stays 0 is never touched.
      for (let i = 0, at = k * chosen.length; i < chosen.length; i++, at++)
        if (found[at] !== 0) coefficients[k * features + chosen[i]] = found[at];
    };
    await this.rows.job.run(inTurn(intercepts.length, features, spread));
    return { coefficients, intercepts: Float64Array.from(intercepts), diagnostics: { passes: 2 + this.rounds } };
  }

  dependent(columns: readonly number[]): number[] {
    const tied = new Set(columns.map((i) => this.chosen[i]));
    return [...this.columns.sizes.keys()].filter((j) => tied.has(j) || this.columns.sizes[j] === 0);
  }

  private *residualsOf(trials: readonly Trial[]): Steps<Residuals[]> {
    const { counted, shares, targets } = this.columns;
    const { data, targets: cols } = this.rows.design;
    const few = this.chosen.length;
    const stacked = new Float64Array(trials.length * few);
    for (const [k, { coefficients }] of trials.entries()) stacked.set(coefficients, k * few);
    const fitted = yield* dotRows(stacked, this.values, few);
    return trials.map(({ intercept, l1, target = 0, fold }, k) => {
      const own = tabulate(counted.length, (i) => (this.foldOf[i] === fold ? 0 : shares[i]));
      const total = own.reduce((sum, share) => sum + share);
      const misses = tabulate(
        counted.length,
        (i) => targets[counted[i] * cols + target] - intercept - fitted[k * data.rows + counted[i]],
      );
      // What rounding leaves of the mean residual would pull on every column that is off centre in this fold.
      const level = this.rows.options.intercept === false ? 0 : dot(misses, own) / total;
      return { values: tabulate(counted.length, (i) => own[i] && (misses[i] - level) / total), l1 };
    });
  }
}

type Use<Own, Result> = (rows: OpenRows<Own>, note?: (trials: Trial[]) => void) => Promise<Result>;

async function inRounds<Own extends Options, Result>(
  space: Workspace,
  rows: OpenRows<Own>,
  penalties: Penalties,
  use: Use<Own, Result>,
) {
  const { job, design } = rows;
  const set = await job.run(WorkingSet.of(space, rows, penalties.byFolds));
  // A search would take a set of fewer columns for all that there is to explain y, and end too soon.
  const fewest = typeof penalties.alphas === 'object' ? FEWEST : Math.ceil(1.25 * set.columns.counted.length) + FEWEST;
  let outlook: Outlook = { used: new Set(), pulls: floats(design.features) };
  let deepest = await job.run(set.foresee(penalties, outlook));
  for (let round = 0; round < MOST_ROUNDS; round++) {
    await job.run(set.grow(outlook, fewest));
    const noted: Trial[][] = [];
    const result = await use(set.open(rows), (some) => noted.push(some));
    const trials = noted.flat();
    const checked = await job.run(set.check(trials));
    if (checked.leaders.size === 0) return { result, reduction: set };
    outlook = { used: checked.leaders, pulls: checked.pulls };
    const least = trials.reduce((lowest, { l1 }) => Math.min(lowest, l1), deepest);
    if (least < deepest / 2) deepest = await job.run(set.foresee(penalties, outlook, least));
  }
  throw new GramianError(
    'ACCURACY',
    'This penalty is too light to tell which columns enter. Raise alpha, or pass { scale: true }.',
  );
}

/**
 * Calls `use` on the rows as they are, or on working sets until one is enough. It must then tell `note` of every
 * solution that its result rests on. With no L1 part the fit is a ridge, and is made in the space of the rows.
 */
export async function onWorkingSet<Own extends Options, Result>(
  rows: OpenRows<Own>,
  penalties: Penalties,
  use: Use<Own, Result>,
): Promise<{ result: Result; reduction?: Reduction }> {
  const { alphas, l1Ratio } = penalties;
  if (listOf(l1Ratio).every((ratio) => ratio === 0) || listOf(alphas).every((alpha) => alpha === 0))
    return inRowSpace(rows, async (turned, reduction) => ({ result: await use(turned), reduction }));
  const isSparse = ![...listOf(alphas), ...listOf(l1Ratio)].includes(0);
  try {
    if (isSparse && isWide(rows, LEAST_COLUMNS, LEAST_COLUMNS_A_ROW))
      return await withWorkspaceAsync((space) => inRounds(space, rows, penalties, use));
  } catch (error) {
    if (!(error instanceof GramianError && error.code === 'ACCURACY' && fitsMoments(rows.design))) throw error;
  }
  return { result: await use(rows) };
}
