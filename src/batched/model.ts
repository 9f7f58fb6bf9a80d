// The model that `toModel` would give for the record that a batched solver has solved.

import type { Design } from '../backend/design.js';
import { type Basis, featureNames } from '../basis/basis.js';
import { DEFAULT_TOLERANCE } from '../job/options.js';
import type { SolveLinearOptions } from '../regression/fit-linear.js';
import { FittedLinear, type LinearFields, type LinearModel, TRIANGLE_CONDITION } from '../regression/model.js';
import { missesSmallJobAim } from '../regression/solution.js';
import { targetNamesOf } from '../rows/schema.js';
import { defineInnerParts, Packer } from './inner-parts.js';
import { BatchedPolynomial } from './polynomial.js';
import type { Relations } from './relations.js';
import { BatchedSolver } from './solver.js';
import type { Sums } from './sums.js';

type Unfinished = { -readonly [Field in keyof LinearFields]: LinearFields[Field] };

export class BatchedModels {
  /** If the basis is one, the caller places it and sums its values. */
  readonly polynomial?: BatchedPolynomial;
  private readonly solver: BatchedSolver;
  private readonly packer: Packer;
  private readonly basis: Basis;
  private readonly tolerance: number;
  private readonly featureNames: string[];
  private readonly targetNames?: string[];
  private readonly targets: number;
  private readonly flat: boolean;

  /** `small` jobs aim beyond the tolerance. With `relations`, the caller notes each record's rows there. */
  constructor(
    private readonly sums: Sums,
    { data: { x, y }, basis, features, targets }: Design,
    options: SolveLinearOptions,
    private readonly small: boolean,
    private readonly relations?: Relations,
  ) {
    [this.basis, this.tolerance] = [basis, options.tolerance ?? DEFAULT_TOLERANCE];
    [this.targets, this.flat] = [targets, !!y?.flat];
    this.solver = new BatchedSolver(sums, features, options);
    const { intercept } = this.solver.objective;
    this.packer = new Packer(this.solver, sums, {
      features,
      targets,
      inputs: x.cols,
      intercept,
      schema: x.schema,
      relations,
    });
    for (const column of relations?.columns ?? []) this.solver.excluded[column] = 1;
    if (basis.kind === 'polynomial') this.polynomial = new BatchedPolynomial(this.solver, targets);
    this.featureNames = featureNames(basis, features, x.cols, x.schema);
    this.targetNames = y?.schema && targetNamesOf(y.schema);
  }

  /** Undefined if the solver cannot vouch for it. */
  of(record: number, droppedRows: number): LinearModel | undefined {
    const { solver, polynomial, tolerance } = this;
    const fit = solver.solve(record);
    if (!(fit <= tolerance)) return undefined;
    const residualSum = solver.residualSumError;
    const error = Math.max(fit, residualSum, polynomial?.convert() ?? 0) + (this.relations?.shorten(solver) ?? 0);
    if (!(error <= tolerance)) return undefined;
    const eachCoefficient = (polynomial ?? solver).eachCoefficientError;
    if (this.small && missesSmallJobAim({ fit, residualSum, eachCoefficient }, 'f64')) return undefined;
    return this.assemble(record, error, droppedRows);
  }

  /** Undefined if a float64 triangle is too coarse for its standard errors, or a sum of squares overflows. */
  private assemble(record: number, errorEstimate: number, droppedRows: number): LinearModel | undefined {
    const { solver, sums, targets, flat, polynomial } = this;
    const { features, rank, objective, deviation } = solver;
    const condition = solver.condition();
    const weightSum = sums.weight(record) / sums.weightScale;
    let largest = 0;
    for (let j = features; j < sums.columns; j++) largest = Math.max(largest, deviation[j]);
    if (!(condition <= TRIANGLE_CONDITION && largest * largest * weightSum < Infinity)) return undefined;

    const dependentColumns: number[] = [];
    for (let j = 0; j < features; j++) if (solver.scale[j] === 0) dependentColumns.push(j);
    const reported = polynomial ?? solver;
    const perTarget = (value: (target: number) => number) =>
      flat ? value(0) : new Float64Array(targets).map((_, target) => value(target));
    const coefficients = new Float64Array(targets * features);
    for (let at = 0; at < coefficients.length; at++) coefficients[at] = reported.coefficients[at];

    // The constructor would copy every array again.
    const model: Unfinished = Object.create(FittedLinear.prototype);
    model.intercept = perTarget((target) => reported.intercepts[target]);
    model.coefficients = flat ? coefficients : { data: coefficients, rows: targets, cols: features };
    model.featureNames = this.featureNames.slice();
    if (this.targetNames) model.targetNames = this.targetNames.slice();
    model.r2 = perTarget((target) => solver.r2(target));
    model.residualSumOfSquares = perTarget((target) => solver.residualSquare[target] * weightSum);
    model.totalSumOfSquares = perTarget((target) => deviation[features + target] ** 2 * weightSum);
    model.count = sums.count(record);
    model.basis = polynomial ? ({ ...this.basis, ranges: [polynomial.range] } as Basis) : this.basis;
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
    defineInnerParts(model, this.packer.pack(record, model.basis, reported.deviation, errorEstimate));
    return model as LinearModel;
  }
}
