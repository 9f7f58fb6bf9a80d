// A pass over a model's own rows, which sees each as v = [u | residuals | targets], with u its whitened coordinates.
// The mean of vvᵀ is known beforehand, so measuring it shows both whether these are the fitted rows and how far u
// and the residuals are off. Where that is too far, it also gives their correction, as in CholeskyQR2.

import type { LinearMap } from '../../apply/linear-map.js';
import { GramianError } from '../../base/errors.js';
import type { Steps } from '../../base/steps.js';
import { inTurn } from '../../base/steps.js';
import { type WideArray, widen } from '../../base/wide.js';
import { DEFAULT_TOLERANCE } from '../../job/options.js';
import { cholesky } from '../../linalg/cholesky.js';
import { dot, dotWideRows, norm, transposeWide } from '../../linalg/dense.js';
import { largestEigenvalue } from '../../linalg/estimates.js';
import { invertTriangle } from '../../linalg/substitution.js';
import type { Route } from '../../routing/route.js';
import type { Dataset } from '../../rows/dataset.js';
import type { Table } from '../../rows/table.js';
import { differentData, type OwnRows } from './fitted-rows.js';
import { sweepFor } from './level-sweep.js';
import { mapOf, ONE, residualOutputs, targetScales, whitenedOutputs } from './outputs.js';
import type { Block, Sweep } from './sweep.js';
import { restrictionOf, targetsOf } from './targets.js';
import { whiteningErrorOf } from './whitening.js';

const MOST_PASSES = 3;
/** How many times its error estimate a sum may be off before the data count as different. */
const MARGIN = 10;
/** What float64 outputs and their sums can resolve. */
const RESOLUTION = 1e-13;

/** The layout of a row v. */
export interface Layout {
  /** The length of u. */
  readonly parameters: number;
  readonly targets: number;
  readonly cols: number;
}

export interface Measured {
  /** The weighted mean of vvᵀ. */
  readonly products: Float64Array;
  /** The relative error of u, and of the residuals' arithmetic. */
  readonly error: number;
  /** For each target, the root mean square of what its residuals could still explain. */
  readonly drift: number[];
  /** Carries loadings on the model's own u over to this pass's. */
  carry(loadings: Float64Array): Float64Array;
}

/** What one pass computes. */
export interface Reader<Result> {
  start(data: Dataset): Steps<void>;
  add(block: Block): void | Promise<void>;
  finish(measured: Measured): Promise<{ result: Result; error: number }>;
}

export interface Plan<Result> {
  /** Without it, u holds only the constant. */
  readonly whitening?: WideArray;
  /** What each target's residuals are judged against. The default is its deviation. */
  readonly yardsticks?: Float64Array;
  reader(layout: Layout, sweep: Sweep): Reader<Result>;
}

function partOfRow(products: Float64Array, cols: number, row: number, from: number, count: number): Float64Array {
  return products.subarray(row * cols + from, row * cols + from + count);
}

/** ‖mean uuᵀ − I‖. */
function distanceFromWhite(products: Float64Array, { parameters, cols }: Layout): Steps<number> {
  return largestEigenvalue(parameters, (v) => {
    const given = v.slice();
    return inTurn(parameters, parameters, (i) => {
      v[i] = dot(given, products.subarray(i * cols)) - given[i];
    });
  });
}

function* checkSums({ caller, model }: OwnRows, products: Float64Array, layout: Layout, rounding: number): Steps<void> {
  const { parameters, targets, cols } = layout;
  const { weightSum } = model.inference;
  const slack = MARGIN * (model.diagnostics.errorEstimate + rounding + RESOLUTION);
  const whiteningSlack = slack + (parameters > Number(model.hasIntercept) ? MARGIN * whiteningErrorOf(model) : 0);
  // A penalty leaves the residuals correlated with the columns, and only their means are known.
  const known = restrictionOf(model) ? Number(model.hasIntercept) : parameters;
  const fail = (finding: string) => {
    throw differentData(caller, finding);
  };
  const means = model.hasIntercept ? norm(partOfRow(products, cols, 0, 1, parameters - 1)) : 0;
  if (!(Math.max(means, yield* distanceFromWhite(products, { ...layout, parameters: known })) <= whiteningSlack)) {
    fail('the means or covariances of x differ');
  }
  const scales = targetScales(model);
  targetsOf(model).forEach(({ residualSumOfSquares, totalSumOfSquares }, target) => {
    const [e, y] = [parameters + target, parameters + targets + target];
    const perWeight = (sum: number) => (sum / weightSum) * scales[target] * scales[target];
    const [residual, total] = [perWeight(residualSumOfSquares ?? 0), perWeight(totalSumOfSquares)];
    const variance = products[y * cols + y] - (model.hasIntercept ? products[y] ** 2 : 0);
    if (!(Math.abs(variance - total) <= slack * total)) fail('the variance of y differs');
    const room = slack * (2 * Math.sqrt(residual * total) + (residualSumOfSquares === null ? 1 : 1e-6 + slack) * total);
    const agrees = Math.abs(products[e * cols + e] - residual) <= room;
    if (!agrees || !(norm(partOfRow(products, cols, e, 0, model.huber ? 0 : known)) <= slack * Math.sqrt(total))) {
      fail('its residuals on these rows differ');
    }
  });
}

/** The square matrix that makes u white and takes what u explains out of the residuals. */
function* correctionOf(products: Float64Array, { parameters, targets, cols }: Layout): Steps<Float64Array | undefined> {
  const factor = yield* cholesky(products, cols, parameters);
  if (factor?.triangle.kept.length !== parameters) return undefined;
  const correction = new Float64Array(cols * cols);
  const inverse = yield* invertTriangle(factor.triangle);
  for (let i = 0; i < cols; i++) {
    yield;
    correction[i * cols + i] = 1;
    if (i < parameters) correction.set(partOfRow(inverse, parameters, i, 0, parameters), i * cols);
    else if (i < parameters + targets) {
      correction.set(
        (yield* factor.solve(widen(products), i * cols)).hi.map((value) => -value),
        i * cols,
      );
    }
  }
  return correction;
}

interface Pass<Result> {
  readonly sweep: Sweep;
  readonly reader: Reader<Result>;
  readonly products: Float64Array;
}

/** The first rows show which kind of sweep suits them all. */
async function measure<Result>(
  rows: OwnRows,
  open: (x: Table) => Steps<Sweep>,
  readerOf: (sweep: Sweep) => Reader<Result>,
): Promise<Pass<Result>> {
  const { caller, model, job } = rows;
  const { weightSum } = model.inference;
  let pass: Pass<Result> | undefined;
  let [count, weight] = [0, 0];
  await rows.each(async (data, total) => {
    const sweep = pass?.sweep ?? (await job.run(open(data.x)));
    pass ??= { sweep, reader: readerOf(sweep), products: new Float64Array(sweep.size ** 2) };
    const { reader, products } = pass;
    await job.run(reader.start(data));
    return sweep.read(data, total, async (part) => {
      count += part.rows;
      weight += part.weights?.reduce((sum, value) => sum + value, 0) ?? part.rows;
      await sweep.addGram(part, part.weights, 1 / weightSum, products);
      await reader.add(part);
    });
  });
  if (count !== model.count) throw differentData(caller, `${count} rows count here and ${model.count} did in the fit`);
  if (!(Math.abs(weight / weightSum - 1) <= MARGIN * (model.diagnostics.errorEstimate + RESOLUTION))) {
    throw differentData(caller, `the weights sum to ${weight} here and to ${weightSum} in the fit`);
  }
  const { sweep, reader, products } = pass as Pass<Result>;
  return { sweep, reader, products: await job.run(sweep.gramOfOutputs(products)) };
}

export async function secondPass<Result>(rows: OwnRows, plan: Plan<Result>): Promise<Result> {
  const { caller, model, options, job } = rows;
  const { whitening, yardsticks = model.predictor.yardstick } = plan;
  const { tolerance = DEFAULT_TOLERANCE } = options;
  const coordinates = [
    ...(model.hasIntercept ? [ONE] : []),
    ...(whitening ? await job.run(whitenedOutputs(model, whitening)) : []),
  ];
  const [parameters, targets] = [coordinates.length, yardsticks.length];
  const layout = { parameters, targets, cols: parameters + 2 * targets };
  const { cols } = layout;
  const correctable = whitening && !restrictionOf(model);

  let map: LinearMap = await job.run(mapOf(model, [...coordinates, ...residualOutputs(model, yardsticks)]));
  let [bound, route]: [number, Route?] = [tolerance];
  let carry = (loadings: Float64Array) => loadings;
  for (let passes = 1; ; passes++) {
    const open = (x: Table) =>
      sweepFor({ caller, map, leading: parameters }, x, { ...options, tolerance: bound }, route);
    const { sweep, reader, products } = await measure(rows, open, (each) => plan.reader(layout, each));
    if (passes === 1) await job.run(checkSums(rows, products, layout, sweep.error));
    const ofWhitening = correctable
      ? await job.run(distanceFromWhite(products, layout))
      : whitening
        ? whiteningErrorOf(model)
        : 0;
    const drift = Array.from(yardsticks, (_, k) => norm(partOfRow(products, cols, parameters + k, 0, parameters)));
    const { result, error } = await reader.finish({
      products,
      error: Math.max(sweep.error, ofWhitening),
      drift,
      carry,
    });
    if (error <= tolerance) {
      options.onDiagnostics?.(sweep.diagnostics(passes, error));
      return result;
    }

    const correction = correctable && passes < MOST_PASSES && (await job.run(correctionOf(products, layout)));
    if (!correction) {
      const found = `has an error of up to ${error.toExponential(1)}, and the tolerance is ${tolerance.toExponential()}`;
      throw new GramianError('ACCURACY', `${caller} ${found}. Raise it, or fit with a smaller tolerance.`);
    }
    const before = carry;
    carry = (loadings) => before(loadings).map((_, i, row) => dot(row, correction.subarray(i * cols)));
    const columns = await job.run(transposeWide(map.vectors, map.shift.length + 1));
    map = { ...map, vectors: await job.run(dotWideRows(widen(correction), columns, cols)) };
    const finer = Math.max((Math.max(sweep.error, ofWhitening) * tolerance) / (MARGIN * error), RESOLUTION / MARGIN);
    [bound, route] = [Math.min(finer, tolerance), sweep.route];
  }
}
