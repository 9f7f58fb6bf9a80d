// Applies a fitted affine map to new rows, in the cheapest arithmetic that meets the tolerance.

import type { ProductPass } from '../backend/backend.js';
import { binnedMultiply, suitsBinnedMultiply } from '../backend/cpu/binned-multiply.js';
import { cpuMultiply, cpuMultiplyF32 } from '../backend/cpu/products.js';
import { type Design, plainDesign } from '../backend/design.js';
import type { Diagnostics, Precision } from '../backend/diagnostics.js';
import { F32_DOT_ERROR, F64_DOT_ERROR } from '../backend/rounding.js';
import { GramianError } from '../base/errors.js';
import { floats } from '../base/floats.js';
import { relative } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { finish, inTurn } from '../base/steps.js';
import { Wide, type WideArray } from '../base/wide.js';
import type { Basis } from '../basis/basis.js';
import { Job } from '../job/job.js';
import { type JobOptions, jobRules } from '../job/options.js';
import { copyLargeWide } from '../linalg/copies.js';
import { normOfProducts, rowOf, sumOfProducts } from '../linalg/dense.js';
import { chooseRoute, type Route } from '../routing/route.js';
import { asGiven } from '../rows/as-given.js';
import { toDataset } from '../rows/dataset.js';
import type { Matrix } from '../rows/matrix.js';
import { type NewRowOptions, type NewRows, newRowRules, readNewRows, spreadOver } from '../rows/new-rows.js';
import { aFunction, checkOptions } from '../rows/options.js';
import type { Schema } from '../rows/schema.js';
import type { Table } from '../rows/table.js';
import { byLevel } from './by-level.js';

/** Output k is offset[k] + [φ(x) − shift, 1]·(vector k). Plain data. */
export interface LinearMap {
  readonly basis: Basis;
  readonly inputs: number;
  readonly schema?: Schema;
  readonly shift: Float64Array;
  /** End to end, each one longer than `shift`. */
  readonly vectors: WideArray;
  readonly offset: Float64Array;
  /** The typical size of each column, less its shift. */
  readonly spread: Float64Array;
  /** What each output's error is measured against. */
  readonly yardstick: Float64Array;
}

export interface ApplyOptions extends JobOptions {
  /** Receives how the result was computed. */
  onDiagnostics?: (diagnostics: Diagnostics) => void;
}

/** Options of every call that applies a model to new rows. */
export interface PredictOptions extends ApplyOptions, NewRowOptions {}

export const applyRules = { ...jobRules, onDiagnostics: aFunction };
export const predictRules = { ...applyRules, ...newRowRules };

/** With fewer outputs, reading the rows takes the time. With fewer multiply-adds, float64's digits cost next to nothing. */
const [F32_OUTPUTS, F32_WORK] = [8, 4e6];

/** Columns are walked a stretch of rows at a time, so that each stretch is read from memory once. */
const STRETCH_ROWS = 128;

/** `each` gets a column, the index of its first value in a stretch, and the stretch's end. */
function walkColumns(length: number, cols: number, each: (column: number, first: number, end: number) => void) {
  const stretch = STRETCH_ROWS * cols;
  return inTurn(Math.ceil(length / stretch), stretch, (index) => {
    for (let k = 0; k < cols; k++) each(k, index * stretch + k, Math.min((index + 1) * stretch, length));
  });
}

function* rmsOfColumns(values: Float64Array, yardstick: Float64Array): Steps<Float64Array> {
  const cols = yardstick.length;
  const squares = floats(cols);
  yield* walkColumns(values.length, cols, (k, first, end) => {
    const perUnit = 1 / (yardstick[k] || 1);
    let sum = 0;
    for (let at = first; at < end; at += cols) {
      const scaled = values[at] * perUnit;
      sum += scaled * scaled;
    }
    squares[k] += sum;
  });
  return squares.map((sum, k) => Math.sqrt((sum * cols) / values.length) * (yardstick[k] || 1));
}

function addToColumns(values: Float64Array, offset: Float64Array): Steps<void> {
  const cols = offset.length;
  return walkColumns(values.length, cols, (k, first, end) => {
    for (let at = first, by = offset[k]; by !== 0 && at < end; at += cols) values[at] += by;
  });
}

/**
 * The error against the map's yardstick, and against the outputs where those are larger. Without `outputRms`, their
 * sizes are bounded by those of their terms.
 */
export function* mapErrors(
  map: LinearMap,
  pass: ProductPass,
  outputRms?: Float64Array,
): Steps<{ strict: number; lenient: number }> {
  const width = map.shift.length + 1;
  const rootCount = Math.sqrt(pass.count);
  const sizes = pass.energy.map((squares, j) => Math.min(Math.sqrt(squares) / rootCount, pass.peak[j]));
  let [strict, lenient] = [0, 0];
  yield* inTurn(map.offset.length, 4 * width, (k) => {
    const vector = rowOf(map.vectors.hi, k, width);
    const size = outputRms?.[k] ?? sumOfProducts(vector, sizes);
    const rounding = pass.rounding * Math.max(normOfProducts(vector, sizes), size);
    const error = rounding + (2 * normOfProducts(vector, pass.valueError)) / rootCount;
    strict = Math.max(strict, relative(error, map.yardstick[k]));
    lenient = Math.max(lenient, relative(error, Math.max(map.yardstick[k], size)));
  });
  return { strict, lenient };
}

/** Wide sums take the offsets in, so that the output is rounded only once. */
function* withOffsets({ vectors, offset, shift }: LinearMap): Steps<WideArray> {
  const all = yield* copyLargeWide(vectors);
  const value = new Wide();
  for (let k = 0, at = shift.length; k < offset.length; k++, at += shift.length + 1)
    value.load(all, at).add(offset[k]).store(all, at);
  return all;
}

/** Whether float64 has digits to spare for taking the offsets into the sums. */
function suitsOneSweep({ program }: Design, { offset, yardstick }: LinearMap, tolerance: number): boolean {
  const spare = (by: number, k: number) =>
    1e4 * F64_DOT_ERROR * (Math.abs(by) + yardstick[k]) <= tolerance * yardstick[k];
  return !program && offset.every(spare);
}

/** Whether the CPU's f32 would be quicker, and precise enough on rows like those that the map was made for. */
function suitsF32(design: Design, { vectors, yardstick }: LinearMap, tolerance: number): boolean {
  const { data, width } = design;
  if (yardstick.length < F32_OUTPUTS || data.rows * width * yardstick.length < F32_WORK) return false;
  // A column with no known spread is not rescaled, so it must do as one of size 1.
  const sizes = design.spread.map((size) => size / 2 || 1);
  const suits = (size: number, k: number) =>
    1.2 * F32_DOT_ERROR * Math.max(normOfProducts(rowOf(vectors.hi, k, width), sizes), size) <= tolerance * size;
  return yardstick.every(suits);
}

/** Never returns to the outputs. Returns the error. */
async function inOneSweep(map: LinearMap, design: Design, job: Job, data: Float64Array): Promise<number> {
  const vectors = await job.run(withOffsets(map));
  const pass = await cpuMultiply(design, vectors.hi, data, job);
  if (pass.count < design.data.rows) return Number.POSITIVE_INFINITY;
  return (await job.run(mapErrors({ ...map, vectors }, pass))).strict;
}

/** The rows to apply a map to, which must have its columns. */
export function* readMapInputs(caller: string, map: LinearMap, input: unknown, options: NewRowOptions): Steps<NewRows> {
  const rows = yield* readNewRows(caller === 'inverseTransform' ? 'scores' : 'x', input, map.schema, options);
  const { x } = rows;
  if (x.cols === map.inputs || (x.flat && x.rows === 0) || rows.total === 0) return rows;
  const hint = x.flat ? ' A flat array is one column: pass a single row as [row].' : '';
  throw new GramianError('SHAPE', `${caller} needs ${map.inputs} columns, but ${x.name} has ${x.cols}.${hint}`);
}

/**
 * Writes the map of a design's rows to `data`. The design must keep all its rows, and takes the map's shift.
 * A caller that will magnify the outputs' errors says by how much, and is spared an f32 pass that it would have to repeat.
 */
export async function evaluateMap(
  caller: string,
  map: LinearMap,
  design: Design,
  route: Route,
  job: Job,
  data: Float64Array,
  magnification = 1,
): Promise<{ precision: Precision; error: number }> {
  design.shift.set(map.shift);
  design.spread.set(map.spread);
  const attempt = async (precision: Precision, multiplying: Promise<ProductPass>) => {
    const [pass, outputRms] = [await multiplying, await job.run(rmsOfColumns(data, map.yardstick))];
    const { strict, lenient } = await job.run(mapErrors(map, pass, outputRms));
    route.passes++;
    // Far from the fitted data the outputs dwarf the yardstick, and in the end they are the fair measure.
    return { precision, error: precision === 'extended' && strict > job.tolerance ? lenient : strict };
  };
  if (!route.onGpu && suitsF32(design, map, job.tolerance / magnification)) {
    const pass = await cpuMultiplyF32(design, map.vectors.hi, map.offset, data, job);
    const { strict: error } = await job.run(mapErrors(map, pass, pass.outputRms));
    route.passes++;
    if (error <= job.tolerance / magnification && pass.count === design.data.rows) return { precision: 'f32', error };
  }
  if (!route.onGpu && suitsOneSweep(design, map, job.tolerance)) {
    const error = await inOneSweep(...byLevel(map, design), job, data);
    route.passes++;
    if (error <= job.tolerance) return { precision: 'f64', error };
  }
  const { hi } = map.vectors;
  let result = await route.runProducts(job.tolerance, async (backend) => {
    const binned =
      !route.onGpu && suitsBinnedMultiply(design, hi) && (await attempt('f64', binnedMultiply(design, hi, data, job)));
    if (binned && binned.error <= job.tolerance) return binned;
    return attempt(backend.productPrecision, backend.multiply(design, hi, data, job));
  });
  if (result.error > job.tolerance)
    result = await attempt('extended', cpuMultiply(design, await job.run(withOffsets(map)), data, job));
  const { precision, error } = result;
  if (error > job.tolerance) {
    const message = `${caller} cannot meet the tolerance: ${design.data.x.name} lies too far from the data that the model was fitted on.`;
    throw new GramianError(Number.isFinite(error) ? 'ACCURACY' : 'OUT_OF_RANGE', message);
  }
  if (precision !== 'extended') await job.run(addToColumns(data, map.offset));
  return result;
}

/** Writes the map of the rows of x to the start of `data`, and returns its error. */
export async function mapRows(
  caller: string,
  map: LinearMap,
  x: Table,
  options: ApplyOptions,
  data: Float64Array,
  magnification?: number,
): Promise<number> {
  if (x.rows === 0) return 0;
  const cols = map.offset.length;
  const job = new Job(options);
  const design = plainDesign(finish(toDataset({ x }, 'refuse')), map.basis);
  const route = await chooseRoute(options, design, design.width * cols, cols);
  const written = data.length > x.rows * cols ? data.subarray(0, x.rows * cols) : data;
  const { precision, error } = await evaluateMap(caller, map, design, route, job, written, magnification);
  options.onDiagnostics?.(route.diagnostics(precision, error));
  return error;
}

export function applyMap(
  caller: string,
  map: LinearMap,
  ...args: [input: unknown, options: PredictOptions]
): Promise<Matrix<Float64Array>> {
  return asGiven(args, async ([input, options]) => {
    checkOptions(caller, options, predictRules);
    const job = new Job(options);
    const rows = await job.run(readMapInputs(caller, map, input, options));
    const cols = map.offset.length;
    const data = new Float64Array(rows.total * cols);
    await mapRows(caller, map, rows.x, options, data);
    if (rows.places) await job.run(spreadOver(rows, data, cols));
    return { data, rows: rows.total, cols };
  });
}
