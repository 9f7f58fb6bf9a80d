// Affine functions of a row [φ(x) | y], gathered into one map so that one product of the backend gives them all.

import type { LinearMap } from '../../apply/linear-map.js';
import { unitScale } from '../../backend/design.js';
import type { Steps } from '../../base/steps.js';
import { inTurn } from '../../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, wideArray, widen } from '../../base/wide.js';
import type { AnyLinearModel } from '../model.js';
import { wideOverAllColumns } from './whitening.js';

/** A variance is a sum of squared coordinates, which doubles their error. */
const COORDINATE_YARDSTICK = 0.5;

export interface Output {
  /** Of the basis functions, less the predictor's shift. */
  readonly slopes?: WideArray;
  readonly constant: Wide;
  /** The target, less the predictor's offset, that it adds. */
  readonly target?: number;
  /** What all of that is multiplied by. */
  readonly scale?: number;
  /** Added last, and so left out of what the error is measured against. */
  readonly offset?: number;
  readonly yardstick: number;
}

export const ONE: Output = { constant: /* @__PURE__ */ new Wide(1), yardstick: 1 };

/** The product of each row with φ − centre. The centre is the mean, or 0 in a model with no intercept. */
export function* centeredOutputs(
  model: AnyLinearModel,
  rows: WideArray,
  yardstickOf: (index: number) => number,
): Steps<Output[]> {
  const { fromOrigin, meanLow } = model.inference;
  const features = meanLow.length;
  const move = model.hasIntercept ? wideArray(features) : copyWide(fromOrigin);
  addScaledWide(move, 0, widen(meanLow), 0, features, -1);
  const outputs: Output[] = [];
  yield* inTurn(features && rows.hi.length / features, 8 * features, (index) => {
    const slopes = copyWide(rows, index * features, features);
    outputs.push({ slopes, constant: new Wide().addDot(slopes, 0, move, 0, features), yardstick: yardstickOf(index) });
  });
  return outputs;
}

/** The coordinates q. */
export function* whitenedOutputs(model: AnyLinearModel, whitening: WideArray): Steps<Output[]> {
  const rows = yield* wideOverAllColumns(model.inference.triangle, whitening);
  return yield* centeredOutputs(model, rows, () => COORDINATE_YARDSTICK);
}

export function predictionOutputs({ predictor }: AnyLinearModel): Output[] {
  const { vectors, shift, yardstick } = predictor;
  const features = shift.length;
  return Array.from(predictor.offset, (offset, target) => ({
    slopes: copyWide(vectors, target * (features + 1), features),
    constant: new Wide().load(vectors, target * (features + 1) + features),
    offset,
    yardstick: yardstick[target],
  }));
}

/** A power of two for each target that brings its deviation near 1. */
export function targetScales({ predictor }: AnyLinearModel): Float64Array {
  return predictor.yardstick.map(unitScale);
}

/** Each target's residual, and then each target, times their scales. `yardsticks` are the residuals'. */
export function residualOutputs(model: AnyLinearModel, yardsticks: Float64Array): Output[] {
  const scales = targetScales(model);
  const predictions = predictionOutputs(model);
  const residuals = predictions.map(({ slopes, constant }, target) => ({
    slopes: slopes && { hi: slopes.hi.map((value) => -value), lo: slopes.lo.map((value) => -value) },
    constant: constant.multiply(-1),
    target,
    scale: scales[target],
    yardstick: yardsticks[target] * scales[target],
  }));
  const targets = predictions.map(({ offset, yardstick }, target) => ({
    constant: new Wide(model.hasIntercept ? 0 : offset),
    target,
    scale: scales[target],
    yardstick: yardstick * scales[target],
  }));
  return [...residuals, ...targets];
}

/** The map of these outputs. It reads y if any of them does. */
export function* mapOf({ predictor }: AnyLinearModel, outputs: readonly Output[]): Steps<LinearMap> {
  const readsTargets = outputs.some(({ target }) => target !== undefined);
  const shift = Float64Array.from([...predictor.shift, ...(readsTargets ? predictor.offset : [])]);
  const spread = Float64Array.from([...predictor.spread, ...(readsTargets ? predictor.yardstick : [])]);
  const [features, width] = [predictor.shift.length, shift.length + 1];
  const vectors = wideArray(outputs.length * width);
  yield* inTurn(outputs.length, 8 * width, (index) => {
    const { slopes, constant, target, scale = 1 } = outputs[index];
    const start = index * width;
    if (slopes) addScaledWide(vectors, start, slopes, 0, features, scale);
    if (target !== undefined) vectors.hi[start + features + target] = scale;
    new Wide(constant.hi * scale, constant.lo * scale).store(vectors, start + width - 1);
  });
  const offset = Float64Array.from(outputs, (output) => output.offset ?? 0);
  return { ...predictor, shift, spread, vectors, offset, yardstick: Float64Array.from(outputs, (o) => o.yardstick) };
}
