// A lasso uses few of many columns. So it is fitted to a working set of them, and one product with its residuals then
// shows which of the others would enter. Once none would, at any α and in any fold, the fit is that of all the columns.

import { cpuMultiply } from '../backend/cpu/products.js';
import { plainDesign } from '../backend/design.js';
import { GramianError } from '../base/errors.js';
import { floats } from '../base/floats.js';
import { inTurn, type Steps } from '../base/steps.js';
import { identity } from '../basis/identity.js';
import { Job } from '../job/job.js';
import { dotRows, rowOf } from '../linalg/dense.js';
import { MAX_COLUMNS } from '../moments/moments.js';
import { inMemory, type OpenRows } from '../precision/open.js';
import { type Columns, columnsOf, transposed } from '../regression/wide/columns.js';
import { isWide, type Reduction, type WideOptions } from '../regression/wide/reduction.js';
import { toDataset } from '../rows/dataset.js';
import { toTable } from '../rows/table.js';
import { type FoldOptions, foldsOf } from './folds.js';

/** Under this many columns, or this many for each row, the Moments of them all cost less than the rounds do. */
const [LEAST_COLUMNS, LEAST_COLUMNS_A_ROW] = [4096, 12];
const ROUGH_TOLERANCE = 1e-3;
/** Gradients that are held at once. */
const BLOCK_VALUES = 2 ** 22;
/** A column this near to entering may do so once others have, so it belongs to the set. */
const NEARLY = 0.85;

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

type Options = WideOptions & FoldOptions;

class WorkingSet implements Reduction {
  chosen: number[] = [];
  /** The chosen columns of every row, row-major. */
  private values = new Float64Array();
  private readonly released = new Set<number>();
  private rounds = 0;

  constructor(
    readonly rows: OpenRows<Options>,
    readonly columns: Columns,
    /** Each row's fold. */
    private readonly foldOf: Int32Array,
  ) {}

  /** Takes in the wanted columns, and lets go of others. None is let go twice, so the rounds must end. */
  *change(wanted: ReadonlySet<number>): Steps<void> {
    const staying = this.chosen.filter((j) => this.released.has(j));
    for (const j of this.chosen) if (!wanted.has(j)) this.released.add(j);
    const chosen = [...new Set([...staying, ...wanted])].sort((a, b) => a - b);
    const { data, features, targets } = this.rows.design;
    if (chosen.length + targets > MAX_COLUMNS) {
      const message = `This fit would use over ${MAX_COLUMNS} columns at once. Raise alpha or l1Ratio.`;
      throw new GramianError('TOO_WIDE', message);
    }
    const [all, values] = [this.columns.values, new Float64Array(data.rows * chosen.length)];
    yield* inTurn(data.rows, chosen.length, (row) => {
      for (let i = 0; i < chosen.length; i++) values[row * chosen.length + i] = all[row * features + chosen[i]];
    });
    for (const row of this.columns.incomplete) rowOf(values, row, chosen.length).fill(Number.NaN);
    [this.chosen, this.values, this.rounds] = [chosen, values, this.rounds + 1];
  }

  open<Own extends Options>({ design: { data }, options, job }: OpenRows<Own>, rough: boolean): OpenRows<Own> {
    const x = toTable('x', { data: this.values, rows: data.rows, cols: this.chosen.length });
    const own = rough ? { ...options, rough, tolerance: Math.max(job.tolerance, ROUGH_TOLERANCE) } : options;
    return inMemory(plainDesign({ ...data, x }, identity()), own, rough ? new Job(own) : job);
  }

  /**
   * For each column, the most that the squares pull on it in any trial, over what the penalty holds back. A trial's
   * leader is the column outside the set that would enter first.
   */
  async pulls(trials: readonly Trial[]): Promise<{ pulls: Float64Array; leaders: Set<number> }> {
    const { columns, rows } = this;
    const { job, options, design } = rows;
    const { counted, mean, sizes } = columns;
    const origin = options.intercept === false ? floats(design.features) : mean.hi;
    const factors = sizes.map((size) => (options.scale && size ? 1 / size : Math.sign(size)));
    const across = plainDesign(
      await job.run(toDataset({ x: transposed(columns, counted, origin, factors) })),
      identity(),
    );
    const [pulls, isChosen] = [floats(design.features), new Set(this.chosen)];
    const error = trials.reduce((most, trial) => Math.max(most, trial.error ?? 0), 0);
    const leaders = new Set<number>();
    for (let first = 0, step = Math.ceil(BLOCK_VALUES / design.features); first < trials.length; first += step) {
      const block = trials.slice(first, first + step);
      const gradients = new Float64Array(design.features * block.length);
      await cpuMultiply(across, await job.run(this.residualsOf(block)), gradients, job);
      const [lead, leader] = [floats(block.length).fill(1), new Int32Array(block.length).fill(-1)];
      const measure = (j: number) => {
        const waits = !isChosen.has(j);
        // The trials' own errors could hide this much.
        const doubt = error * columns.leastTarget * sizes[j] * factors[j];
        for (let k = 0, at = j * block.length; k < block.length; k++, at++) {
          const pull = ((options.positive ? gradients[at] : Math.abs(gradients[at])) + doubt) / block[k].l1;
          if (pull > pulls[j]) pulls[j] = pull;
          if (waits && pull >= lead[k]) [lead[k], leader[k]] = [pull, j];
        }
      };
      await job.run(inTurn(design.features, block.length, measure));
      for (const j of leader) if (j >= 0) leaders.add(j);
    }
    return { pulls, leaders };
  }

  async lift(found: Float64Array, intercepts: ArrayLike<number>) {
    const [{ chosen }, { features }] = [this, this.rows.design];
    const coefficients = new Float64Array(intercepts.length * features);
    for (const [at, value] of found.entries())
      coefficients[Math.floor(at / chosen.length) * features + chosen[at % chosen.length]] = value;
    return { coefficients, intercepts: Float64Array.from(intercepts), diagnostics: { passes: 2 * this.rounds } };
  }

  dependent(columns: readonly number[]): number[] {
    const tied = new Set(columns.map((i) => this.chosen[i]));
    return [...this.columns.sizes.keys()].filter((j) => tied.has(j) || this.columns.sizes[j] === 0);
  }

  /** A row for each trial, with each counted row's residual times its share of the weight, and then a 0. */
  private *residualsOf(trials: readonly Trial[]): Steps<Float64Array> {
    const { counted, shares, targets } = this.columns;
    const { data, targets: cols } = this.rows.design;
    const few = this.chosen.length;
    const stacked = new Float64Array(trials.length * few);
    for (const [k, { coefficients }] of trials.entries()) stacked.set(coefficients, k * few);
    const fitted = few > 0 ? yield* dotRows(stacked, this.values, few) : floats(trials.length * data.rows);
    const residuals = new Float64Array(trials.length * (counted.length + 1));
    for (const [k, { intercept, target = 0, fold }] of trials.entries()) {
      const own = shares.map((share, i) => (this.foldOf[counted[i]] === fold ? 0 : share));
      const total = own.reduce((sum, share) => sum + share);
      const misses = counted.map((row) => targets[row * cols + target] - intercept - fitted[k * data.rows + row]);
      // What rounding leaves of the mean residual would pull on every column that is off centre in this fold.
      const level =
        this.rows.options.intercept === false ? 0 : misses.reduce((sum, miss, i) => sum + miss * own[i], 0) / total;
      residuals.set(
        misses.map((miss, i) => ((miss - level) * own[i]) / total),
        k * (counted.length + 1),
      );
    }
    return residuals;
  }
}

function* foldsOfRows({ design: { data }, options }: OpenRows<Options>, byFolds: boolean): Steps<Int32Array> {
  const foldOf = new Int32Array(data.rows).fill(-1);
  const parts = byFolds ? yield* (yield* foldsOf(options, 1)).split(data) : [];
  for (const [fold, { rows, x }] of parts.entries())
    for (let i = 0; i < rows; i++) foldOf[x.rowNumber?.(i) ?? i] = fold;
  return foldOf;
}

/**
 * Calls `use` on the rows as they are, or on working sets until one is enough. It must then tell `note` of every
 * solution that its result rests on. A `sparse` fit is one whose every penalty has an L1 part.
 */
export async function onWorkingSet<Own extends Options, Result>(
  rows: OpenRows<Own>,
  { sparse, byFolds = false }: { sparse: boolean; byFolds?: boolean },
  use: (rows: OpenRows<Own>, note?: (trial: Trial) => void) => Promise<Result>,
): Promise<{ result: Result; reduction?: Reduction }> {
  if (!sparse || !isWide(rows, LEAST_COLUMNS, LEAST_COLUMNS_A_ROW)) return { result: await use(rows) };
  const { job, design, options } = rows;
  const columns = await job.run(columnsOf(design.data, options.intercept ?? true));
  const set = new WorkingSet(rows, columns, await job.run(foldsOfRows(rows, byFolds)));
  const flat = { coefficients: floats(0), intercept: 0, l1: Number.MIN_VALUE ** 0.25 };
  let { pulls, leaders } = await set.pulls(
    Array.from({ length: design.targets }, (_, target) => ({ ...flat, target })),
  );
  // With fewer columns, the set would be ill-conditioned, or pass for one with rows to spare.
  const fewest = Math.max(2 * columns.counted.length, 32);
  // A set that lacks columns overfits, and would lead a search far astray. So it is first completed on rough fits.
  let rough = true;
  let trials: Trial[] = [];
  for (let result: Result | undefined; ; ) {
    const isComplete = !!result && leaders.size === 0;
    if (isComplete && !rough) return { result: result as Result, reduction: set };
    rough &&= !isComplete;
    // The strongest pulls are often on copies of each other, so the leaders come first.
    const ranked = [...pulls.keys()]
      .sort((a, b) => pulls[b] - pulls[a])
      .filter((j, at) => at < fewest || pulls[j] >= NEARLY);
    const used = set.chosen.filter((_, i) => trials.some(({ coefficients }) => coefficients[i] !== 0));
    await job.run(set.change(new Set([...used, ...leaders, ...ranked.slice(0, fewest + used.length)])));
    trials = [];
    result = await use(set.open(rows, rough), (trial) => trials.push(trial));
    ({ pulls, leaders } = await set.pulls(trials));
  }
}
