// E(w) = ½ Σ sᵢ(yᵢ − φᵢ·w)² and its gradient Φᵀ S (Φw − y), from one pass of Zᵀ(Zv).

import { type Backend, EXTENDED } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import { checkMagnitudes, type Design } from '../backend/design.js';
import { designOf } from '../backend/design-of.js';
import type { Diagnostics, Precision } from '../backend/diagnostics.js';
import { survey } from '../backend/survey.js';
import { GramianError } from '../base/errors.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import { finish } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, wideArray, widen } from '../base/wide.js';
import { type Basis, basisRule } from '../basis/basis.js';
import { type Powers, powersOf } from '../basis/powers.js';
import { Job } from '../job/job.js';
import { type FitOptions, fitRules } from '../job/options.js';
import { dotWideRows, normOfProducts } from '../linalg/dense.js';
import { checkWidth } from '../moments/moments.js';
import { chooseRoute, shortfall } from '../routing/route.js';
import { readCall } from '../rows/call.js';
import type { MatrixInput, Resident, TableInput, VectorInput } from '../rows/matrix.js';
import { downloadingIfNeeded } from '../rows/on-device.js';
import { aBoolean } from '../rows/options.js';
import { readFinite, toTable } from '../rows/table.js';
import { scaleByUnits } from './coordinates.js';
import { RESIDUAL_FLOOR } from './errors.js';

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

/** ZᵀZv, with the error of Zv relative to its norm. */
interface Evaluation {
  readonly products: WideArray;
  readonly error: number;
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

function squareOf(v: WideArray, products: WideArray): number {
  return Math.max(new Wide().addDot(v, 0, products, 0, v.hi.length).hi, 0);
}

/** The norm of the residual that errors are measured against, which has a floor. */
function residualNorm(design: Design, v: WideArray, products: WideArray, targetEnergy: number): number {
  const floor = RESIDUAL_FLOOR * (targetEnergy / 4 || design.shift[design.features] ** 2);
  return Math.sqrt(Math.max(squareOf(v, products), floor));
}

async function byProducts(backend: Backend, design: Design, v: WideArray, job: Job): Promise<Evaluation> {
  const operator = backend.gramOperator(design, 1, false);
  const pass = await operator.times(v.hi, job).finally(operator.dispose);
  checkMagnitudes(design, pass.peak);
  const products = widen(pass.products);
  const residual = residualNorm(design, v, products, pass.energy[design.features]);
  const terms = pass.rounding * normOfProducts(v.hi, pass.energy.map(Math.sqrt));
  return { products, error: pass.rounding + relative(terms + 2 * normOfProducts(v.hi, pass.valueError), residual) };
}

/** For residuals that cancel more digits than float64 has. */
async function byWideGram(design: Design, v: WideArray, job: Job): Promise<Evaluation> {
  const { width, features } = design;
  checkWidth(width - 1);
  const { sums, noise } = await cpu.gram(design, EXTENDED[2], job);
  const value = new Wide();
  for (let i = 0; i < width; i++) {
    for (let j = 0; j < i; j++) value.load(sums, i * width + j).store(sums, j * width + i);
  }
  const products = finish(dotWideRows(v, sums, width));
  const residual = residualNorm(design, v, products, sums.hi[features * width + features]);
  const [summing, inherited] = [noise.products, noise.values].map((bounds) =>
    relative(normOfProducts(v.hi, bounds), residual),
  );
  return { products, error: 4 * EPSILON_64 + summing ** 2 + 2 * inherited };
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
  return downloadingIfNeeded(() => evaluate(x, y, w, options));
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

  let precision: Precision = 'f32';
  let result = await route.tryGpu((gpu) => byProducts(gpu, design, v, job));
  if (result) route.passes++;
  for (const next of ['f64', 'extended'] as const) {
    if (result && result.error <= job.tolerance) break;
    if (result) route.leaveGpu(shortfall(precision, result.error, job.tolerance));
    precision = next;
    result = await (next === 'f64' ? byProducts(cpu, design, v, job) : byWideGram(design, v, job));
    route.passes++;
  }
  const { products, error: estimate } = result as Evaluation;
  const gradient = gradientOf(design, powers, products).slice(1 - lead);
  const error = squareOf(v, products) / design.data.weightScale / 2;
  if (!Number.isFinite(error) || !gradient.every(Number.isFinite)) {
    throw new GramianError('OUT_OF_RANGE', 'The error or its gradient overflows float64. Rescale x, y or w.');
  }
  if (!(estimate <= job.tolerance)) {
    throw new GramianError('ACCURACY', 'The terms of the residuals cancel too far to meet the tolerance. Centre x.');
  }
  return { error, gradient, diagnostics: route.diagnostics(precision, estimate) };
}
