// A ridge, and the shortest least-squares fit, lie in the space of the rows, and a rotation changes neither. So with
// far more columns than rows, they are fitted to the rows turned into that space, and turned back.

import { cpuMultiply } from '../../backend/cpu/products.js';
import { type Design, plainDesign } from '../../backend/design.js';
import { GramianError } from '../../base/errors.js';
import { detached, floats, tabulate } from '../../base/floats.js';
import { EPSILON_64, relative } from '../../base/numbers.js';
import { inTurn, type Steps } from '../../base/steps.js';
import { copyWide, Wide, wideArray, widen } from '../../base/wide.js';
import { featureNames } from '../../basis/basis.js';
import { identity } from '../../basis/identity.js';
import type { FitOptions } from '../../job/options.js';
import { largestMagnitude, norm, rowOf, scaleEach, transpose } from '../../linalg/dense.js';
import { solveUpper } from '../../linalg/substitution.js';
import { fromScaled, type Triangle } from '../../linalg/triangle.js';
import { MAX_COLUMNS } from '../../moments/moments.js';
import { inMemory, type OpenRows } from '../../precision/open.js';
import { toDataset } from '../../rows/dataset.js';
import { toTable } from '../../rows/table.js';
import { type AnyLinearModel, FittedLinear, type LinearFields } from '../model.js';
import { type Columns, columnsOf, transposed } from './columns.js';
import { factorRows, type RowFactor } from './row-factor.js';

/** Under this many columns, Moments cost little, and give a model that has leverage. */
const LEAST_COLUMNS = 1024;
const LEAST_COLUMNS_A_ROW = 2;
/** Where columns' sizes differ by more, rows that differ only in the small ones could pass for copies. */
const DECIDABLE_SPREAD = 1e6;

type Options = FitOptions & { intercept?: boolean; scale?: boolean; positive?: boolean };

/** Thrown where the rows' own products cannot meet the tolerance. */
function unresolved(): GramianError {
  const cause =
    'These columns differ too much in size, or their rows too little, to be fitted in the space of the rows.';
  return new GramianError('ACCURACY', `${cause} Pass { scale: true }, or a larger tolerance.`);
}

export class RowSpace {
  constructor(
    private readonly outer: OpenRows<Options>,
    private readonly columns: Columns,
    /** Xᵀ, with a column for each row that the factor has. */
    private readonly design: Design,
    private readonly factor: RowFactor,
    /** What the penalty's units are in the caller's, which is 0 for a column that cannot enter. */
    private readonly factors: Float64Array,
    /** Each column's deviation, or with no intercept its root mean square. */
    private readonly sizes: Float64Array,
    /** The point that X is measured from. */
    private readonly origin: Float64Array,
  ) {}

  /** Of the columns that vary, in the penalty's units, largest first. */
  get variances(): number[] {
    const squares = this.sizes.map((size, j) => (size * this.factors[j]) ** 2);
    return [
      ...squares
        .filter((square) => square > 0)
        .sort()
        .reverse(),
    ];
  }

  get featureNames(): string[] {
    const { basis, features, data } = this.outer.design;
    return featureNames(basis, features, features, data.x.schema);
  }

  /** Turns back fits whose coefficients lie end to end. Each comes with its intercept. */
  async lift(turned: Float64Array, intercepts: ArrayLike<number>, ownError: number) {
    const { design, factors, sizes, outer } = this;
    const [count, features] = [intercepts.length, factors.length];
    const output = new Float64Array(features * count);
    const rowWeights = await outer.job.run(this.rowWeights(turned, count));
    await cpuMultiply(design, rowWeights, output, outer.job);
    const coefficients = await outer.job.run(transpose(output, count));
    const widest = largestMagnitude(sizes.map((size, j) => size * factors[j]));
    // Xᵀa cancels in a column that is far larger than the rest.
    const rounding = 8 * EPSILON_64 * widest * Math.sqrt(features) * norm(this.factor.triangle?.deviation ?? sizes);
    let error = Math.max(ownError, this.factor.error);
    const moved = Float64Array.from(intercepts);
    const finishFit = (k: number) => {
      const own = rowOf(coefficients, k, features);
      scaleEach(own, factors);
      const largest = Math.max(this.columns.leastTarget, largestMagnitude(own.map((weight, j) => weight * sizes[j])));
      error = Math.max(error, relative(rounding * norm(rowOf(rowWeights, k, design.width)), largest));
      moved[k] = new Wide(moved[k]).addDot(widen(own), 0, widen(this.origin), 0, features, -1).hi;
    };
    await outer.job.run(inTurn(count, 16 * features, finishFit));
    if (!(error <= outer.job.tolerance)) throw unresolved();
    return { coefficients, intercepts: moved, error };
  }

  /** What the two passes together say of how a fit went. */
  diagnosticsOf<Own extends { passes: number }>(own: Own, errorEstimate: number): Own {
    const first = this.factor.moments.diagnostics;
    return { ...own, ...first, passes: first.passes + 2, errorEstimate };
  }

  async liftModel<Model extends AnyLinearModel>(model: Model): Promise<Model> {
    const { design, options } = this.outer;
    const [{ features }, { mean, deviation }] = [design, this.columns];
    const { predictor, inference, diagnostics } = model;
    const flat = typeof model.intercept === 'number';
    const turned = flat ? (model.coefficients as Float64Array) : (model.coefficients as { data: Float64Array }).data;
    const levels = flat ? [model.intercept as number] : (model.intercept as Float64Array);
    const { coefficients, intercepts, error } = await this.lift(turned, levels, diagnostics.errorEstimate);
    // Either fit takes the same value at the columns' means.
    const vectors = wideArray(levels.length * (features + 1));
    const rank = predictor.shift.length;
    for (let k = 0; k < levels.length; k++) {
      const own = rowOf(coefficients, k, features);
      vectors.hi.set(own, k * (features + 1));
      new Wide()
        .load(predictor.vectors, k * (rank + 1) + rank)
        .addDot(predictor.vectors, k * (rank + 1), widen(inference.meanLow), 0, rank)
        .addDot(widen(own), 0, widen(mean.lo), 0, features, -1)
        .store(vectors, k * (features + 1) + features);
    }
    const idle = [...this.factors.keys()].filter((j) => this.factors[j] === 0);
    const { schema } = design.data.x;
    const spread = deviation.map((size) => 2 * size);
    const fields: LinearFields = {
      ...model,
      intercept: flat ? intercepts[0] : intercepts,
      coefficients: flat ? coefficients : { data: coefficients, rows: levels.length, cols: features },
      featureNames: this.featureNames,
      ...(options.scale && { scale: true }),
      diagnostics: { ...this.diagnosticsOf(diagnostics, error), dependentColumns: idle },
      predictor: { ...predictor, inputs: features, ...(schema && { schema }), shift: mean.hi.slice(), vectors, spread },
      inference: {
        triangle: { kept: [], deviation: floats(features), upper: floats(0) },
        inverseError: Number.POSITIVE_INFINITY,
        fromOrigin: copyWide(mean),
        meanLow: mean.lo.slice(),
        deviation: this.sizes,
        unidentified: model.alpha > 0 ? idle.slice() : [...this.factors.keys()],
        weightSum: inference.weightSum,
        logWeight: inference.logWeight,
      },
    };
    return new FittedLinear(detached(fields)) as Model;
  }

  /** For each fit v, the weights a of the rows, where Lᵀa = v. */
  private *rowWeights(turned: Float64Array, count: number): Steps<Float64Array> {
    const { width, data } = this.design;
    const triangle = this.factor.triangle as Triangle;
    const vectors = new Float64Array(count * width);
    for (let k = 0; k < count; k++) {
      const solved = rowOf(turned, k, triangle.kept.length).map((value) => value / Math.sqrt(data.rows));
      fromScaled(triangle, yield* solveUpper(triangle, solved), rowOf(vectors, k, width));
    }
    return vectors;
  }
}

async function turn<Own extends Options>(rows: OpenRows<Own>): Promise<[OpenRows<Own>, RowSpace] | undefined> {
  const {
    options,
    job,
    design: { data, features },
  } = rows;
  const { intercept = true, scale } = options;
  const columns = await job.run(columnsOf(data));
  const { counted, values, mean, deviation } = columns;
  const sizes = intercept ? deviation : deviation.map((size, j) => Math.hypot(size, mean.hi[j]));
  const factors = sizes.map((size) => (size === 0 ? 0 : scale ? 1 / size : 1));
  // An intercept takes up any shift. From one of the rows, unlike their mean, the others stay independent.
  const origin = tabulate(features, (j) => (intercept ? values[counted[0] * features + j] : 0));
  const others = counted.slice(Number(intercept));
  const penalised = sizes.map((size, j) => size * factors[j]).filter((size) => size > 0);
  if (others.length === 0 || penalised.length === 0) return undefined;

  const design = plainDesign(await job.run(toDataset({ x: transposed(columns, others, origin, factors) })), identity());
  const factor = await inMemory(design, options, job).solve({
    solve: factorRows,
    rowsToRepayPilot: Number.POSITIVE_INFINITY,
    magnification: 1e4,
  });
  const rank = factor.triangle?.kept.length ?? 0;
  const spread = largestMagnitude(penalised) * largestMagnitude(penalised.map((size) => 1 / size));
  if (!(factor.error <= job.tolerance) || (rank < others.length && spread > DECIDABLE_SPREAD)) throw unresolved();

  // The rows keep their places, for their folds, and one that does not count still does not.
  const turned = new Float64Array(data.rows * rank);
  for (const row of columns.incomplete) rowOf(turned, row, rank).fill(Number.NaN);
  for (const [i, row] of others.entries()) turned.set(rowOf(factor.rows as Float64Array, i, rank), row * rank);
  const x = toTable('x', { data: turned, rows: data.rows, cols: rank });
  const inner = inMemory(plainDesign({ ...data, x }, identity()), { ...options, scale: false }, job);
  return [inner, new RowSpace(rows, columns, plainDesign(design.data, identity()), factor, factors, sizes, origin)];
}

/** Calls `use` on the rows as they are, or on the turned ones with the way back. */
export async function inRowSpace<Own extends Options, Result>(
  rows: OpenRows<Own>,
  use: (rows: OpenRows<Own>, space?: RowSpace) => Promise<Result>,
): Promise<Result> {
  const { design, streamed, options } = rows;
  const { features, data, program } = design;
  const isWide =
    features >= Math.max(LEAST_COLUMNS, LEAST_COLUMNS_A_ROW * data.rows) ||
    (design.width > MAX_COLUMNS + 1 && data.rows < MAX_COLUMNS);
  if (!isWide || streamed || program || options.positive) return use(rows);
  try {
    const [turned, space] = (await turn(rows)) ?? [rows];
    return await use(turned, space);
  } catch (error) {
    // The columns' own Moments keep each one's digits, whatever its size.
    if (error instanceof GramianError && error.code === 'ACCURACY' && design.width <= MAX_COLUMNS + 1) return use(rows);
    throw error;
  }
}
