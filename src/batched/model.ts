// The model that `toModel` would give for the record that a batched solver has solved. Making its arrays takes longer
// than the fit does, so those of its inner parts that hold the same values are one array.

import type { Design } from '../backend/design.js';
import { Wide, type WideArray } from '../base/wide.js';
import type { Basis } from '../basis/basis.js';
import { DEFAULT_TOLERANCE } from '../job/options.js';
import { missingFrom } from '../linalg/dense.js';
import type { SolveLinearOptions } from '../regression/fit-linear.js';
import { FittedLinear, type LinearFields, type LinearModel, TRIANGLE_CONDITION } from '../regression/model.js';
import { missesSmallJobAim } from '../regression/solution.js';
import type { Dataset } from '../rows/dataset.js';
import { inputNames } from '../rows/schema.js';
import { BatchedSolver } from './solver.js';
import type { Sums } from './sums.js';

type Unfinished = { -readonly [Field in keyof LinearFields]: LinearFields[Field] };

function partOf(values: Float64Array, start: number, length: number): Float64Array {
  const part = new Float64Array(length);
  for (let j = 0; j < length; j++) part[j] = values[start + j];
  return part;
}

const level = /* @__PURE__ */ new Wide();

export class BatchedModels {
  private readonly solver: BatchedSolver;
  private readonly data: Dataset;
  private readonly basis: Basis;
  private readonly tolerance: number;
  private readonly featureNames: string[];
  private readonly targetNames?: string[];
  private readonly targets: number;

  /** `small` jobs aim beyond the tolerance. */
  constructor(
    private readonly sums: Sums,
    { data, basis, features }: Design,
    options: SolveLinearOptions,
    private readonly small: boolean,
  ) {
    [this.data, this.basis, this.tolerance] = [data, basis, options.tolerance ?? DEFAULT_TOLERANCE];
    this.solver = new BatchedSolver(sums, features, options);
    this.featureNames = inputNames(data.x.schema, features);
    this.targetNames = data.y?.schema?.map(({ name }) => name);
    this.targets = sums.columns - features;
  }

  /** Undefined if the solver cannot vouch for it. */
  of(record: number, droppedRows: number): LinearModel | undefined {
    const fit = this.solver.solve(record);
    const { residualSumError: residualSum, eachCoefficientError: eachCoefficient } = this.solver;
    const error = Math.max(fit, residualSum);
    if (!(error <= this.tolerance)) return undefined;
    if (this.small && missesSmallJobAim({ fit, residualSum, eachCoefficient }, 'f64')) return undefined;
    return this.assemble(record, error, droppedRows);
  }

  /** Undefined if a float64 triangle is too coarse for its standard errors, or a sum of squares overflows. */
  private assemble(record: number, errorEstimate: number, droppedRows: number): LinearModel | undefined {
    const { solver, sums, targets } = this;
    const { features, rank, objective, deviation } = solver;
    const condition = solver.condition();
    const weightSum = sums.weight(record) / sums.weightScale;
    let largest = 0;
    for (let j = features; j < sums.columns; j++) largest = Math.max(largest, deviation[j]);
    if (!(condition <= TRIANGLE_CONDITION && largest * largest * weightSum < Infinity)) return undefined;

    const [kept, upper] = [new Array<number>(rank), new Float64Array(rank * rank)];
    for (let i = 0; i < rank; i++) {
      kept[i] = solver.kept[i];
      for (let j = i; j < rank; j++) upper[i * rank + j] = solver.upper[i * features + j];
    }
    const dependentColumns = rank < features ? missingFrom(kept, features) : [];
    const mean = { hi: partOf(solver.mean, 0, features), lo: new Float64Array(features) };
    for (let j = 0; j < features; j++) mean.lo[j] = level.set(sums.shift[j]).add(solver.offset[j]).lo;
    const deviations = partOf(deviation, 0, features);
    const flat = this.data.y?.flat;
    const perTarget = (value: (target: number) => number) =>
      flat ? value(0) : new Float64Array(targets).map((_, target) => value(target));
    const coefficients = partOf(solver.coefficients, 0, targets * features);

    // The constructor would copy every array again.
    const model: Unfinished = Object.create(FittedLinear.prototype);
    model.intercept = perTarget((target) => solver.intercepts[target]);
    model.coefficients = flat ? coefficients : { data: coefficients, rows: targets, cols: features };
    model.featureNames = this.featureNames.slice();
    if (this.targetNames) model.targetNames = this.targetNames.slice();
    model.r2 = perTarget((target) => solver.r2(target));
    model.residualSumOfSquares = perTarget((target) => solver.residualSquare[target] * weightSum);
    model.totalSumOfSquares = perTarget((target) => deviation[features + target] ** 2 * weightSum);
    model.count = sums.count(record);
    model.basis = this.basis;
    model.alpha = objective.alpha;
    if (objective.scale) model.scale = true;
    model.hasIntercept = objective.intercept;
    model.diagnostics = {
      backend: 'cpu',
      precision: 'f64',
      passes: 1,
      errorEstimate,
      rank,
      condition,
      dependentColumns,
      covers: 'coefficients',
      droppedRows,
    };
    model.predictor = this.predictorAbout(mean);
    model.inference = {
      triangle: { kept, deviation: objective.alpha > 0 ? partOf(solver.scale, 0, features) : deviations, upper },
      inverseError: errorEstimate,
      fromOrigin: mean,
      meanLow: mean.lo,
      deviation: deviations,
      unidentified: dependentColumns.slice(),
      weightSum,
      logWeight: sums.logWeight(record),
    };
    return model as LinearModel;
  }

  private predictorAbout(mean: WideArray): LinearFields['predictor'] {
    const { solver, sums, targets, basis } = this;
    const { features, coefficients } = solver;
    const [length, { schema }] = [targets * (features + 1), this.data.x];
    const vectors = { hi: new Float64Array(length), lo: new Float64Array(length) };
    const [offset, spread] = [new Float64Array(targets), new Float64Array(features)];
    for (let j = 0; j < features; j++) spread[j] = 2 * Math.sqrt(solver.variance[j]);
    for (let target = 0, from = 0, to = 0; target < targets; target++, from += features, to += features + 1) {
      level.set(0);
      if (solver.objective.intercept) level.add(sums.shift[features + target]).add(solver.offset[features + target]);
      else for (let j = 0; j < features; j++) level.addProduct(mean.hi[j], mean.lo[j], coefficients[from + j], 0);
      offset[target] = level.hi;
      let rest = level.lo;
      for (let j = 0; j < features; j++) {
        vectors.hi[to + j] = coefficients[from + j];
        rest -= mean.lo[j] * coefficients[from + j];
      }
      vectors.hi[to + features] = rest;
    }
    const yardstick = partOf(solver.deviation, features, targets);
    const predictor = { basis, inputs: features, shift: mean.hi, vectors, offset, spread, yardstick };
    return schema ? Object.assign(predictor, { schema }) : predictor;
  }
}
