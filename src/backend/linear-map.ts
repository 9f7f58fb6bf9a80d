// Applies a fitted affine map to new rows, in the cheapest arithmetic that meets the tolerance.
import type { Basis } from '../basis/basis.js';
import { GramianError } from '../errors.js';
import { toDataset } from '../input/dataset.js';
import type { Matrix } from '../input/matrix.js';
import { aFunction, checkOptions } from '../input/options.js';
import { toTable } from '../input/table.js';
import { Job } from '../job/job.js';
import { type JobOptions, jobRules } from '../job/options.js';
import { normOfProducts, rowOf } from '../linalg/dense.js';
import { relative } from '../numbers.js';
import type { WideArray } from '../wide/wide.js';
import type { ProductPass } from './backend.js';
import { cpuMultiply } from './cpu/products.js';
import { plainDesign } from './design.js';
import type { Diagnostics, Precision } from './diagnostics.js';
import { chooseRoute, shortfall } from './route.js';

/** Output k is offset[k] + [φ(x) − shift, 1]·(vector k). Plain data. */
export interface LinearMap {
  readonly basis: Basis;
  readonly inputs: number;
  readonly shift: Float64Array;
  /** End to end, each one longer than `shift`. */
  readonly vectors: WideArray;
  readonly offset: Float64Array;
  /** The typical size of each column, less its shift. */
  readonly spread: Float64Array;
  /** What each output's error is measured against, unless the outputs themselves are larger. */
  readonly yardstick: Float64Array;
}

export interface ApplyOptions extends JobOptions {
  /** Receives how the result was computed. */
  onDiagnostics?: (diagnostics: Diagnostics) => void;
}

const applyRules = { ...jobRules, onDiagnostics: aFunction };

function rmsOfColumns(values: Float64Array, yardstick: Float64Array): Float64Array {
  const cols = yardstick.length;
  return yardstick.map((size, k) => {
    const perUnit = 1 / (size || 1);
    let squares = 0;
    for (let at = k; at < values.length; at += cols) squares += (values[at] * perUnit) ** 2;
    return Math.sqrt((squares * cols) / values.length) / perUnit;
  });
}

function errorOf(map: LinearMap, pass: ProductPass, output: Float64Array, fixedPoint: boolean): number {
  const width = map.shift.length + 1;
  const rootCount = Math.sqrt(pass.count);
  const sizes = pass.energy.map((squares, j) => Math.min(Math.sqrt(squares) / rootCount, pass.peak[j]));
  return rmsOfColumns(output, map.yardstick).reduce((worst, size, k) => {
    const vector = rowOf(map.vectors.hi, k, width);
    const rounding = pass.rounding * Math.max(normOfProducts(vector, sizes), size);
    const inherited = 2 * normOfProducts(vector, pass.valueError);
    // Floating point keeps each row's error in proportion to that row, but in fixed point large rows harm small ones.
    const scale = Math.max(map.yardstick[k], fixedPoint ? 0 : size);
    return Math.max(worst, relative(rounding + inherited / rootCount, scale));
  }, 0);
}

export async function applyMap(
  caller: string,
  map: LinearMap,
  input: unknown,
  options: ApplyOptions,
): Promise<Matrix<Float64Array>> {
  checkOptions(caller, options, applyRules);
  const job = new Job(options);
  const x = toTable(caller === 'inverseTransform' ? 'scores' : 'x', input);
  const [rows, cols] = [x.rows, map.offset.length];
  const data = new Float64Array(rows * cols);
  if (rows === 0) return { data, rows, cols };
  if (x.cols !== map.inputs) {
    const hint = x.flat ? ' A flat array is one column: pass a single row as [row].' : '';
    throw new GramianError('SHAPE', `${caller} needs ${map.inputs} columns, but ${x.name} has ${x.cols}.${hint}`);
  }
  const design = plainDesign(toDataset(x, undefined, { missing: 'refuse' }), map.basis);
  design.shift.set(map.shift);
  design.spread.set(map.spread);
  const route = await chooseRoute(options, design, design.width * cols, cols);

  let precision: Precision = 'f32';
  let error = Number.POSITIVE_INFINITY;
  const judge = (pass: ProductPass) => {
    route.passes++;
    error = errorOf(map, pass, data, precision === 'f32');
    return error <= job.tolerance;
  };
  if (!(await route.tryGpu(async (gpu) => judge(await gpu.multiply(design, map.vectors.hi, data, job))))) {
    route.leaveGpu(shortfall(precision, error, job.tolerance));
    for (precision of ['f64', 'extended'] as const) {
      if (judge(await cpuMultiply(design, precision === 'f64' ? map.vectors.hi : map.vectors, data, job))) break;
    }
  }
  if (!(error <= job.tolerance)) {
    const message = `${caller} cannot meet the tolerance: ${x.name} lies too far from the data that the model was fitted on.`;
    throw new GramianError(Number.isFinite(error) ? 'ACCURACY' : 'OUT_OF_RANGE', message);
  }
  for (let k = 0; k < cols; k++) {
    for (let at = k; at < data.length; at += cols) data[at] += map.offset[k];
  }
  options.onDiagnostics?.(route.diagnostics(precision, error));
  return { data, rows, cols };
}
