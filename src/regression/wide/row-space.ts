// A ridge, and the shortest least-squares fit, lie in the space of the rows, and a rotation changes neither. So with
// far more columns than rows, they are fitted to the rows turned into that space, and turned back.

import { cpuMultiply } from '../../backend/cpu/products.js';
import { type Design, plainDesign } from '../../backend/design.js';
import { GramianError } from '../../base/errors.js';
import { tabulate } from '../../base/floats.js';
import { EPSILON_64, relative } from '../../base/numbers.js';
import { inTurn, type Steps } from '../../base/steps.js';
import { Wide, widen } from '../../base/wide.js';
import { identity } from '../../basis/identity.js';
import { nonZeroIndices } from '../../linalg/cholesky.js';
import { largestMagnitude, norm, rowOf, scaleEach, transpose } from '../../linalg/dense.js';
import { solveUpper } from '../../linalg/substitution.js';
import { fromScaled, type Triangle } from '../../linalg/triangle.js';
import { inMemory, type OpenRows } from '../../precision/open.js';
import { toDataset } from '../../rows/dataset.js';
import { toTable } from '../../rows/table.js';
import { type Columns, columnsOf, penaltyFactors, transposed } from './columns.js';
import { fitsMoments, isWide, type Reduction, type WideOptions } from './reduction.js';
import { factorRows, type RowFactor } from './row-factor.js';
import { strongest } from './screen.js';

/** Under this many columns, Moments cost little, and give a model that has leverage. */
const LEAST_COLUMNS = 1024;
const LEAST_COLUMNS_A_ROW = 2;
/** Where columns' sizes differ by more, rows that differ only in the small ones could pass for copies. */
const DECIDABLE_SPREAD = 1e6;
/** A few columns that are this much larger than the rest would swamp the rows' products, so they are not turned. */
const OUTSIZE = 1e3;

/** Thrown where the rows' own products cannot meet the tolerance. */
function unresolved(): GramianError {
  const cause =
    'These columns differ too much in size, or their rows too little, to be fitted in the space of the rows.';
  return new GramianError('ACCURACY', `${cause} Pass { scale: true }, or a larger tolerance.`);
}

/** How the columns are measured. */
interface Frame {
  /** The point that X is measured from. */
  readonly origin: Float64Array;
  /** What the penalty's units are in the caller's, which is 0 for a column that cannot enter. */
  readonly factors: Float64Array;
  /** Of the columns that vary, in the penalty's units, largest first. */
  readonly variances: Float64Array;
  /** The columns that stay as they are, after the turned ones. */
  readonly outsize: readonly number[];
}

function frameOf({ counted, values, sizes }: Columns, { intercept = true, scale }: WideOptions): Frame {
  const factors = penaltyFactors(sizes, scale);
  // An intercept takes up any shift. From one of the rows, unlike their mean, the others stay independent.
  const origin = tabulate(sizes.length, (j) => (intercept ? values[counted[0] * sizes.length + j] : 0));
  const squares = sizes.map((size, j) => (size * factors[j]) ** 2);
  const sorted = squares.toSorted().reverse();
  const variances = sorted.subarray(0, sorted.findLastIndex((square) => square > 0) + 1);
  const usual = variances[Math.min(LEAST_COLUMNS_A_ROW * counted.length, variances.length) - 1];
  return { origin, factors, variances, outsize: strongest(squares, OUTSIZE ** 2 * usual) };
}

export class RowSpace implements Reduction {
  constructor(
    readonly rows: OpenRows<WideOptions>,
    readonly columns: Columns,
    /** Xᵀ, with a column for each row that the factor has. */
    private readonly design: Design,
    private readonly factor: RowFactor,
    readonly frame: Frame,
  ) {}

  async lift(turned: Float64Array, intercepts: ArrayLike<number>, ownError: number) {
    const { design, rows } = this;
    const [{ sizes, targetSizes }, { origin, factors, variances, outsize }] = [this.columns, this.frame];
    const [count, features] = [intercepts.length, factors.length];
    const output = new Float64Array(features * count);
    const rowWeights = await rows.job.run(this.rowWeights(turned, count));
    await cpuMultiply(design, rowWeights, output, rows.job);
    const coefficients = await rows.job.run(transpose(output, count));
    const widest = Math.sqrt(variances[outsize.length]);
    // Xᵀa cancels in a column that is far larger than the rest.
    const rounding = 8 * EPSILON_64 * widest * Math.sqrt(features) * norm(this.factor.triangle?.deviation ?? sizes);
    let error = Math.max(ownError, this.factor.error);
    const moved = Float64Array.from(intercepts);
    const finishFit = (k: number) => {
      const [own, found] = [rowOf(coefficients, k, features), rowOf(turned, k, turned.length / count)];
      for (const [i, j] of outsize.entries()) own[j] = found[found.length - outsize.length + i];
      scaleEach(own, factors);
      const largest = Math.max(Math.min(...targetSizes), largestMagnitude(own.map((weight, j) => weight * sizes[j])));
      error = Math.max(error, relative(rounding * norm(rowOf(rowWeights, k, design.width)), largest));
      moved[k] = new Wide(moved[k]).addDot(widen(own), 0, widen(origin), 0, features, -1).hi;
    };
    await rows.job.run(inTurn(count, 16 * features, finishFit));
    if (!(error <= rows.job.tolerance)) throw unresolved();
    const first = this.factor.moments.diagnostics;
    return {
      coefficients,
      intercepts: moved,
      diagnostics: { ...first, passes: first.passes + 2, errorEstimate: error },
    };
  }

  dependent(): number[] {
    return nonZeroIndices(this.frame.factors.map((factor) => Number(factor === 0)));
  }

  /** For each fit v, the weights a of the rows, where Lᵀa = v. */
  private *rowWeights(turned: Float64Array, count: number): Steps<Float64Array> {
    const { width, data } = this.design;
    const triangle = this.factor.triangle as Triangle;
    const vectors = new Float64Array(count * width);
    for (let k = 0; k < count; k++) {
      const solved = rowOf(turned, k, turned.length / count)
        .subarray(0, triangle.kept.length)
        .map((value) => value / Math.sqrt(data.rows));
      fromScaled(triangle, yield* solveUpper(triangle, solved), rowOf(vectors, k, width));
    }
    return vectors;
  }
}

/** How many of the rows repeat an earlier one exactly. */
function repeatsIn({ counted, values, sizes: { length } }: Columns): number {
  const rows = counted.map((row) => rowOf(values, row, length));
  return rows.filter((row, i) => rows.some((other, k) => k < i && other.every((value, j) => value === row[j]))).length;
}

async function turn<Own extends WideOptions>(rows: OpenRows<Own>): Promise<[OpenRows<Own>, RowSpace] | undefined> {
  const { options, job } = rows;
  const { data, features } = rows.design;
  const { intercept = true } = options;
  const columns = await job.run(columnsOf(rows.design, intercept));
  const frame = frameOf(columns, options);
  const { origin, factors, variances, outsize } = frame;
  const others = columns.counted.slice(Number(intercept));
  if (others.length === 0 || variances.length === 0) return undefined;

  const turning = factors.slice();
  for (const j of outsize) turning[j] = 0;
  const design = plainDesign(await job.run(toDataset({ x: transposed(columns, others, origin, turning) })), identity());
  const factor = await inMemory(design, options, job).solve({
    solve: factorRows,
    rowsToRepayPilot: Number.POSITIVE_INFINITY,
    magnification: 1e4,
  });
  const rank = factor.triangle?.kept.length ?? 0;
  const isGraded = variances[outsize.length] > DECIDABLE_SPREAD ** 2 * variances[variances.length - 1];
  if (!(factor.error <= job.tolerance)) throw unresolved();
  if (isGraded && rank < others.length && rank + repeatsIn(columns) < others.length) throw unresolved();

  // The rows keep their places, for their folds, and one that does not count still does not.
  const cols = rank + outsize.length;
  const turned = new Float64Array(data.rows * cols);
  for (const row of columns.incomplete) rowOf(turned, row, cols).fill(Number.NaN);
  for (const [i, row] of others.entries()) {
    turned.set(rowOf(factor.rows as Float64Array, i, rank), row * cols);
    turned.set(
      outsize.map((j) => (columns.values[row * features + j] - origin[j]) * factors[j]),
      row * cols + rank,
    );
  }
  const x = toTable('x', { data: turned, rows: data.rows, cols });
  const inner = inMemory(plainDesign({ ...data, x }, identity()), { ...options, scale: false }, job, rows.firstRow);
  return [inner, new RowSpace(rows, columns, plainDesign(design.data, identity()), factor, frame)];
}

/** Calls `use` on the rows as they are, or on the turned ones with the way back. */
export async function inRowSpace<Own extends WideOptions, Result>(
  rows: OpenRows<Own>,
  use: (rows: OpenRows<Own>, space?: RowSpace) => Promise<Result>,
  leastColumns = LEAST_COLUMNS,
): Promise<Result> {
  if (!isWide(rows, leastColumns, LEAST_COLUMNS_A_ROW) || rows.options.positive) return use(rows);
  try {
    const [turned, space] = (await turn(rows)) ?? [rows];
    return await use(turned, space);
  } catch (error) {
    // The columns' own Moments keep each one's digits, whatever its size.
    if (error instanceof GramianError && error.code === 'ACCURACY' && fitsMoments(rows.design)) return use(rows);
    throw error;
  }
}
