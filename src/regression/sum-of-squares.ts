// E(w) = ½ Σ sᵢ(yᵢ − φᵢ·w)² and its gradient Φᵀ S (Φw − y), from one pass of Zᵀ(Zv).

import type { Backend, ProductPass } from '../backend/backend.js';
import { cpuResidualSums } from '../backend/cpu/products.js';
import { checkMagnitudes, type Design, evaluationError } from '../backend/design.js';
import type { Diagnostics, Precision } from '../backend/diagnostics.js';
import { designOf } from '../backend/placement.js';
import { F64_DOT_ERROR, WIDE_DOT_ERROR } from '../backend/rounding.js';
import { survey } from '../backend/survey.js';
import { GramianError } from '../base/errors.js';
import { finish } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, wideArray, widen } from '../base/wide.js';
import { type Basis, basisRule } from '../basis/basis.js';
import { type Powers, powersOf } from '../basis/powers.js';
import { Job } from '../job/job.js';
import { type FitOptions, fitRules } from '../job/options.js';
import { dot, dotWideRows, normOfProducts } from '../linalg/dense.js';
import { chooseRoute, type Route } from '../routing/route.js';
import { asGiven } from '../rows/as-given.js';
import { readCall } from '../rows/call.js';
import type { MatrixInput, Resident, TableInput, VectorInput } from '../rows/matrix.js';
import { aBoolean } from '../rows/options.js';
import { readFinite, toTable } from '../rows/table.js';
import { scaleByUnits } from './coordinates.js';
import { roundingSquare, squareError } from './residual-sum.js';

export interface SumOfSquaresOptions extends FitOptions {
  basis?: Basis;
  /** Whether w and the gradient start with an entry for the intercept. The default is true. */
  intercept?: boolean;
}

export interface SumOfSquares {
  error: number;
  gradient: Float64Array;
  diagnostics: Diagnostics;
}

const rules = { basis: basisRule, intercept: aBoolean, ...fitRules };

/** ZᵀZv and ‖Zv‖², with the latter's relative error. */
interface Evaluation {
  readonly products: Float64Array;
  readonly square: number;
  readonly error: number;
  readonly precision: Precision;
}

/** The v for which Zv is the weighted Φw + b − y. */
function residualVector(design: Design, powers: Powers | undefined, w: WideArray, intercept: number): WideArray {
  const { features, width } = design;
  const v = wideArray(width);
  const constant = new Wide(intercept);
  let series = w;
  if (powers) {
    const scaled = finish(scaleByUnits(powers, w, 1));
    constant.addDot(scaled, 0, powers.inChebyshev.constants, 0, features);
    series = finish(dotWideRows(scaled, powers.toSeries, features));
  }
  addScaledWide(v, 0, series, 0, features, 1);
  v.hi[features] = -1;
  constant.addDot(v, 0, widen(design.shift), 0, width - 1).store(v, width - 1);
  return v;
}

function errorOf({ features, width, shift }: Design, v: WideArray, square: number, pass: ProductPass): number {
  const terms = pass.rounding * normOfProducts(v.hi, pass.energy.map(Math.sqrt));
  const ofResiduals = terms + 2 * normOfProducts(v.hi, pass.valueError);
  const rounding = roundingSquare(
    shift[features] * Math.sqrt(pass.energy[width - 1]),
    Math.sqrt(pass.energy[features]),
  );
  return (
    Math.max(pass.rounding, F64_DOT_ERROR) +
    squareError(square, ofResiduals * (Math.sqrt(square) + ofResiduals), rounding)
  );
}

async function evaluateOn(backend: Backend, design: Design, v: WideArray, route: Route, job: Job): Promise<Evaluation> {
  const operator = backend.gramOperator(design, 1, false);
  const pass = await operator.times(v.hi, job).finally(operator.dispose);
  route.passes++;
  checkMagnitudes(design, pass.peak);
  const square = Math.max(dot(v.hi, pass.products), 0);
  const error = errorOf(design, v, square, pass);
  if (error <= job.tolerance || route.onGpu)
    return { products: pass.products, square, error, precision: backend.productPrecision };

  // The residuals cancel more digits than float64 has.
  const { products, squares } = await cpuResidualSums(design, v, true, job);
  route.passes++;
  const wide = { ...pass, rounding: WIDE_DOT_ERROR, valueError: evaluationError(design, pass.energy, true) };
  return { products, square: squares[0], error: errorOf(design, v, squares[0], wide), precision: 'extended' };
}

/** Undoes the shift, and for a polynomial the change to Chebyshev form. The intercept's entry comes first. */
function gradientOf(
  { features, width, shift, data }: Design,
  powers: Powers | undefined,
  products: WideArray,
): Float64Array {
  const { hi, lo } = new Wide().load(products, width - 1);
  let slopes = copyWide(products, 0, features);
  addScaledWide(slopes, 0, widen(shift), 0, features, hi, lo);
  if (powers) {
    slopes = finish(dotWideRows(slopes, powers.inChebyshev.linear, features));
    addScaledWide(slopes, 0, powers.inChebyshev.constants, 0, features, hi, lo);
    slopes = finish(scaleByUnits(powers, slopes, 1));
  }
  return Float64Array.from([hi, ...slopes.hi], (slope) => slope / data.weightScale);
}

/** The sum-of-squares error ½ Σ sᵢ(yᵢ − φ(xᵢ)·w)² and its gradient in w. The intercept, if any, is w[0]. */
export function sumOfSquares(
  x: MatrixInput | TableInput,
  y: VectorInput | Resident<'vector'>,
  w: VectorInput,
  options: SumOfSquaresOptions = {},
): Promise<SumOfSquares> {
  return asGiven([x, y, w, options], (given) => evaluate(...given));
}

async function evaluate(x: unknown, y: unknown, w: VectorInput, options: SumOfSquaresOptions): Promise<SumOfSquares> {
  const rows = readCall({ caller: 'sumOfSquares', rules, target: 'required' }, [x, y, options]);
  const job = new Job(options);
  const data = await job.run(rows);
  const design = await job.run(designOf(data, options.basis));
  const given = readFinite(toTable('w', w));
  const lead = options.intercept === false ? 0 : 1;
  if (design.targets !== 1)
    throw new GramianError('SHAPE', `sumOfSquares takes one target, but y has ${design.targets}.`);
  if (given.length !== design.features + lead) {
    const needed = `${design.features} basis functions${lead ? ' and an intercept' : ''}`;
    throw new GramianError('SHAPE', `w has ${given.length} values, but the model has ${needed}.`);
  }
  const route = await chooseRoute(options, design, 2 * design.width);
  const powers = finish(powersOf(design.basis));
  const v = residualVector(survey(design, route.onGpu), powers, widen(given.subarray(lead)), lead && given[0]);

  const {
    products,
    square,
    error: estimate,
    precision,
  } = await route.runProducts(job.tolerance, (each) => evaluateOn(each, design, v, route, job));
  const gradient = gradientOf(design, powers, widen(products)).slice(1 - lead);
  const error = square / design.data.weightScale / 2;
  if (!Number.isFinite(error) || !gradient.every(Number.isFinite)) {
    throw new GramianError('OUT_OF_RANGE', 'The error or its gradient overflows float64. Rescale x, y or w.');
  }
  if (!(estimate <= job.tolerance)) {
    throw new GramianError('ACCURACY', 'The terms of the residuals cancel too far to meet the tolerance. Centre x.');
  }
  return { error, gradient, diagnostics: route.diagnostics(precision, estimate) };
}
